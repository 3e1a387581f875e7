"""What text teaches a model: the material of its language model, its values, and examples of its intents."""

import logging
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from hf_slu.corpora.utterance import Utterance
from hf_slu.decoding.learning import Material
from hf_slu.errors import SLUError
from hf_slu.memory import collector_paused
from hf_slu.model.tokenization import SLUTokenizer
from hf_slu.text.clock import times_like
from hf_slu.text.domain import Domain, SlotValues
from hf_slu.text.intents import warn_of_accents
from hf_slu.text.number_grammar import number_language, number_value
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import TaggedText
from hf_slu.text.transforms import LabelTransform
from hf_slu.text.values import ValueTable, without_marks
from hf_slu.themes.linear import IntentClassifier

logger = logging.getLogger(__name__)

_MOST_INTENT_EXAMPLES = 10_000
_HALF_OF_DAY = re.compile(r"\b([ap]) ?m$")


@dataclass(frozen=True)
class Lesson:
    material: Material
    values: ValueTable
    intent_examples: Sequence[tuple[str, TaggedText]]

    @classmethod
    def of_rows(
        cls,
        rows: Sequence[Utterance],
        tokenizer: SLUTokenizer,
        transform: LabelTransform,
        listed: Mapping[str, SlotValues] | None = None,
    ) -> "Lesson":
        """`listed` gives all the values of some labels."""
        written, alphabet, texts = set(tokenizer.labels), tokenizer.alphabet, []
        with collector_paused():
            for row in rows:
                spoken = Spoken(tokenizer.language or row.language, alphabet)
                text = row.text or TaggedText()
                text = text if written else _with_written_values(text, spoken)
                texts.append((row.intent, transform(spoken.text(text))))
            if not (vocabulary := Counter(chain.from_iterable(text.words for _, text in texts))):
                raise SLUError("the text has no word; a manifest needs a `text` column")
            check_spelling(vocabulary, tokenizer)
            language = number_language(tokenizer.language, vocabulary)
            material = Material.from_texts(texts, written, language, listed)
        times = {} if written else _times_of_day((text for _, text in texts), Spoken(language, alphabet))
        material = material.with_likely(times)
        of_examples = ValueTable.fit((text for _, text in texts), language)
        values = ValueTable(times, language).updated(of_examples.values)
        values = values.updated({label: slot.table for label, slot in (listed or {}).items()})
        return cls(material, values, [(intent, text) for intent, text in texts if intent])

    @classmethod
    def of_domain(cls, domain: Domain, transform: LabelTransform) -> "Lesson":
        drawn = list(domain.sentences(min(len(domain.patterns), _MOST_INTENT_EXAMPLES)))
        rng = random.Random(0)
        if courtesy := domain.courtesy:  # So that "please" points to no intent.
            drawn += [(intent, courtesy.around(text, rng)) for intent, text in drawn]
        examples = [(intent, transform(text)) for intent, text in drawn]
        return cls(Material.from_domain(domain, transform), domain.values, examples)

    def intents(self) -> IntentClassifier | None:
        warn_of_accents(intent for intent, _ in self.intent_examples)
        return IntentClassifier.fit(self.intent_examples) if self.intent_examples else None


def check_spelling(vocabulary: Iterable[str], tokenizer: SLUTokenizer) -> None:
    """A word with a letter that the network lacks can never be recognised."""
    words = [word for word in vocabulary if word[:1] not in "<>["]
    foreign = [word for word in words if not tokenizer.alphabet.issuperset(word)]
    cause = f"the model cannot spell {len(foreign)} of the {len(words)} words, such as {foreign[:3]}"
    if 2 * len(foreign) > len(words):
        is_upper = 2 * sum(word != word.lower() for word in foreign) > len(foreign)
        raise SLUError(
            f"{cause}: {'they have capitals, and its alphabet is' if is_upper else 'its alphabet is'} "
            f"{''.join(sorted(tokenizer.alphabet))[:80]}"
        )
    if foreign:
        logger.warning("Some words will not be recognised: %s.", cause)


def _times_of_day(texts: Iterable[TaggedText], spoken: Spoken) -> dict[str, dict[str, str]]:
    """For each label of which an example is a time, give the value of every way to say one."""
    examples = defaultdict(set)
    for concept in chain.from_iterable(text.concepts for text in texts):
        examples[concept.label].add(concept.value or "")
    phrases: dict[str, dict[str, str]] = defaultdict(dict)
    for label, values in examples.items():
        for time in times_like(values, spoken.language):
            with suppress(SLUError):  # The network may lack a letter of it.
                phrase = " ".join(spoken.words(time))
                phrases[label] |= {_HALF_OF_DAY.sub(half, phrase): time for half in (r"\1m", r"\1 m")}
    return dict(phrases)


def _with_written_values(text: TaggedText, spoken: Spoken) -> TaggedText:
    """Without recordings, the way in which an example is written is all that says what its value is."""
    if not text.concepts:
        return text
    values = []
    language = number_language(spoken.language)
    for concept in text.concepts:
        written = without_marks(text.words_of(concept))
        is_number = language and number_value(written.lower().replace("-", " ").split(), language)
        values.append(concept.value if concept.value or is_number else written)
    return text.revalue(values)
