"""From tagged sentences or a domain to a language model."""

import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, product

import numpy as np

from hf_slu.decoding.classes import NUMBER_CLASS, WORDS, WordClass
from hf_slu.decoding.kneser_ney import estimate
from hf_slu.decoding.language_model import LanguageModel, Topic, Weights, closer_tokens, opener_token
from hf_slu.decoding.ngrams import NEVER, START, NgramModel
from hf_slu.decoding.presets import (
    FOR_EXAMPLES,
    FOR_TEMPLATES,
    FOR_TEMPLATES_IN_SUBWORDS,
    WITHOUT_BARE_NUMBERS,
)
from hf_slu.errors import SLUError
from hf_slu.model.tokenization import is_marker
from hf_slu.text.courtesy import Courtesy
from hf_slu.text.domain import Domain, SlotValues
from hf_slu.text.number_grammar import find_numbers, grammar
from hf_slu.text.tagged import Concept, TaggedText, is_label, opener
from hf_slu.text.templates import Slot
from hf_slu.text.transforms import LabelTransform

DEFAULT_ORDER = 5

_LEAVING_TEMPLATES = 8.0
_MAX_INTENT_UNIGRAMS = 2_000_000
_NUMERIC_SHARE = 0.7
_LONGER_COURTESY = 0.5


@dataclass(frozen=True)
class Material:
    """Sentences as the n-grams see them, by intent, with the classes that their tokens stand for."""

    sentences: Mapping[str | None, Sequence[Sequence[str]]]
    classes: Sequence[WordClass] = ()
    nestings: frozenset[tuple[str, str]] = field(default_factory=frozenset)
    is_complete: bool = False
    """Whether they show all that may be said, as templates do."""

    @classmethod
    def from_texts(
        cls,
        texts: Iterable[tuple[str | None, TaggedText]],
        written: Collection[str],
        language: str | None,
        listed: Mapping[str, SlotValues] | None = None,
    ) -> "Material":
        """A label becomes a class if its values are `listed`, or if it is not among those that are `written`.

        In the second case the class is open: the examples' values, and others like them.
        """
        listed = listed or {}
        seen: dict[str, Counter[str]] = defaultdict(Counter)
        sentences, nestings = defaultdict(list), set()
        for intent, text in texts:
            parents = {concept.parent for concept in text.concepts}
            tokens = {}
            for index, concept in enumerate(text.concepts):
                label = concept.label
                nestings.add(("" if concept.parent is None else text.concepts[concept.parent].label, label))
                if index not in parents and (label in listed or label not in written):
                    seen[label][text.words_of(concept)] += 1
                    tokens[index] = WordClass(label, label).token
            # One string for all the uses of a word saves most of the memory that a large text takes.
            sentences[intent].append(tuple(map(sys.intern, _tokens(text, tokens))))
        classes = [
            _open_class(label, counts, language) for label, counts in seen.items() if label not in listed
        ]
        classes += [_listed_class(Slot(label, label), values, language) for label, values in listed.items()]
        return cls(sentences, classes, frozenset(nestings))

    @classmethod
    def from_domain(cls, domain: Domain, transform: LabelTransform) -> "Material":
        sentences: dict[str | None, list[Sequence[str]]] = defaultdict(list)
        slots = set()
        tokens_of: dict[tuple[str | Slot, ...], Sequence[str]] = {}
        for intent, pattern in domain.patterns:
            if pattern not in tokens_of:
                text = transform(_unfilled(pattern))
                found = [Slot(str(concept.value), concept.label) for concept in text.concepts]
                tokens_of[pattern] = tuple(
                    _tokens(text, {i: WordClass(*slot).token for i, slot in enumerate(found)})
                )
                slots.update(found)
            sentences[intent].append(tokens_of[pattern])
        classes = [
            _listed_class(slot, domain.slots[slot.name], domain.number_language) for slot in sorted(slots)
        ]
        material = cls(dict(sentences), classes, frozenset(("", slot.label) for slot in slots), True)
        return material.with_courtesy(domain.courtesy) if domain.courtesy and not transform.star else material

    def with_courtesy(self, courtesy: Courtesy) -> "Material":
        """Let each sentence have another request or none, a greeting before it, and thanks after it."""
        opening, closing = (
            WordClass(name, counts={phrase: _LONGER_COURTESY ** phrase.count(" ") for phrase in phrases})
            for name, phrases in (("opening", courtesy.openings), ("closing", courtesy.closings))
        )
        article = WordClass("article", counts=dict.fromkeys(courtesy.articles, 1))

        def variants(sentence: Sequence[str]) -> Iterator[Sequence[str]]:
            cores = [core := courtesy.without_request(sentence)]
            if len(core) > 1 and core[0] in courtesy.articles:
                cores += [core[1:], (article.token, *core[1:])]
            for before, core, after in product(((), (opening.token,)), cores, ((), (closing.token,))):
                yield (*before, *core, *after)

        sentences = {
            intent: [*group, *dict.fromkeys(chain.from_iterable(map(variants, dict.fromkeys(group))))]
            for intent, group in self.sentences.items()
        }
        used = {token for group in sentences.values() for sentence in group for token in sentence}
        added = [each for each in (opening, article, closing) if each.token in used]
        return replace(self, sentences=sentences, classes=[*self.classes, *added])

    def with_likely(self, phrases: Mapping[str, Collection[str]]) -> "Material":
        """Give some labels, among those that take any words, phrases that no example has."""
        classes = [
            replace(each, likely=list(phrases.get(each.name, ()))) if each.beyond == WORDS else each
            for each in self.classes
        ]
        return replace(self, classes=classes)

    def with_number_class(self, language: str) -> "Material":
        """Put one class token in place of each run of numbers."""
        counts: Counter[str] = Counter()

        def collapsed(sentence: Sequence[str]) -> Sequence[str]:
            for start, stop in reversed(list(find_numbers(sentence, language))):
                counts[" ".join(sentence[start:stop])] += 1
                sentence = (*sentence[:start], NUMBER_CLASS.token, *sentence[stop:])
            return sentence

        sentences = {intent: list(map(collapsed, group)) for intent, group in self.sentences.items()}
        numbers = replace(NUMBER_CLASS, counts=dict(counts), language=language)
        return replace(self, sentences=sentences, classes=[*self.classes, numbers]) if counts else self

    def language_model(self, order: int = DEFAULT_ORDER, prune: Sequence[int] = ()) -> LanguageModel:
        """Make the model for a network that was trained on such text."""
        ngrams = estimate((sentence for group in self.sentences.values() for sentence in group), order, prune)
        weights = Weights(unknown_penalty=_one_word_for_all(ngrams.vocabulary) / 2)
        return LanguageModel([ngrams], self.classes, self.nestings, weights)

    def adapted_model(
        self, has_subwords: bool, order: int = DEFAULT_ORDER, prune: Sequence[int] = ()
    ) -> LanguageModel:
        """Make the model for a plain recogniser. With n-grams of its own, an intent keeps to its slots."""
        groups = list(self.sentences.values())
        vocabulary = {token for group in groups for sentence in group for token in sentence}
        if len(groups) * len(vocabulary) > _MAX_INTENT_UNIGRAMS:
            groups = [[sentence for group in groups for sentence in group]]
        slots = {each.token for each in self.classes if each.label} & vocabulary
        ngrams = [
            _without(slots.difference(*group), estimate(group, order, prune, vocabulary)) for group in groups
        ]
        ngrams = list(map(_kept_to_templates, ngrams)) if self.is_complete else ngrams
        model = _adapted(LanguageModel(ngrams, self.classes, self.nestings), self.is_complete, has_subwords)
        return (
            model if self.is_complete or self._has_bare_numbers else model.with_settings(WITHOUT_BARE_NUMBERS)
        )

    @property
    def _has_bare_numbers(self) -> bool:
        """Whether some sentence is only numbers, or a value that may be one, as an answer often is."""
        numbers = frozenset().union(*(each.words for each in self.classes if each.is_common))
        bare = numbers | {each.token for each in self.classes if not numbers.isdisjoint(each.words)}
        sentences = chain.from_iterable(self.sentences.values())
        return any(all(token in bare or is_marker(token) for token in each) for each in sentences if each)


def imported_model(
    ngrams: NgramModel, old: LanguageModel | None, written: Collection[str], language: str | None
) -> LanguageModel:
    """Make a model of another toolkit's n-grams. The classes that they name are those of the `old` model."""
    known = {NUMBER_CLASS.token: replace(NUMBER_CLASS, language=language)} if language else {}
    known |= {each.token: each for each in (old.classes if old else ())}
    classes = [known[word] for word in ngrams.vocabulary if word in known]
    for word in ngrams.vocabulary:
        if re.fullmatch(r"\[.+:.+\]", word) and word not in known:
            raise SLUError(f"it names the class {word}, whose values the model does not have")
    labels = {
        word[1:-1] for word in ngrams.vocabulary if word == opener_token(word[1:-1]) and is_label(word[1:-1])
    }
    labels = {
        label for label in labels - {*written} if not {*closer_tokens(label)}.isdisjoint(ngrams.numbers)
    }
    labels |= {each.label for each in classes if each.label and each.label not in written}
    nestings = frozenset(("", label) for label in labels)
    model = LanguageModel([ngrams], classes, nestings)
    return _adapted(model, False, False) if labels and not written else model


def _without(unseen: Collection[str], model: NgramModel) -> NgramModel:
    """Take away the probability that smoothing gave to words that the text never had."""
    ngrams = model.ngrams.copy()
    ngrams["log_prob"][[1 + model.numbers[word] for word in unseen]] = NEVER
    return NgramModel(model.vocabulary, ngrams)


def _kept_to_templates(model: NgramModel) -> NgramModel:
    """Smoothing expects new sentences, and templates do not: charge more for leaving a whole context."""
    ngrams = model.ngrams.copy()
    is_whole = ngrams["word"] == model.numbers[START]
    for order in model.orders[1:]:
        is_whole[order] = is_whole[ngrams["context"][order]]
    is_whole[model.orders[-2:][0]] = True
    ngrams["backoff"] -= np.where(ngrams["backoff"] < 0, 1 + (_LEAVING_TEMPLATES - 1) * is_whole, 0)
    return NgramModel(model.vocabulary, ngrams)


def _adapted(model: LanguageModel, is_complete: bool, has_subwords: bool) -> LanguageModel:
    preset = FOR_EXAMPLES if not is_complete else FOR_TEMPLATES_IN_SUBWORDS if has_subwords else FOR_TEMPLATES
    settings = {"unknown_penalty": _one_word_for_all(model.vocabulary)} | preset
    return replace(model, topic=Topic()).with_settings(settings)


def _one_word_for_all(vocabulary: Sequence[str]) -> float:
    """The n-grams give `<unk>` the share of one unseen word, and it stands for them all."""
    return round(-math.log(len(vocabulary)), 1)


def _tokens(text: TaggedText, class_tokens: Mapping[int, str]) -> Sequence[str]:
    """Give words and markers, with one token in place of each concept that has a class."""
    if not text.concepts:
        return text.words
    if class_tokens:
        words: list[Sequence[str]] = [(word,) for word in text.words]
        for index, token in class_tokens.items():
            _, start, stop, _, _ = text.concepts[index]
            words[start:stop] = [(token,), *[()] * (stop - start - 1)]
        labels = (
            None if index in class_tokens else concept.label for index, concept in enumerate(text.concepts)
        )
        text = text.relabel(labels).reword(words)
    openers = {opener(concept.label): opener_token(concept.label) for concept in text.concepts}
    return [openers.get(token, token) for token in text.tokens(shared_closer=True)]


def _unfilled(pattern: Sequence[str | Slot]) -> TaggedText:
    """Give each slot as a concept whose value is the slot's name."""
    slots = [(index, piece) for index, piece in enumerate(pattern) if isinstance(piece, Slot)]
    words = tuple(piece if isinstance(piece, str) else "<unk>" for piece in pattern)
    return TaggedText(
        words, tuple(Concept(label, index, index + 1, None, name) for index, (name, label) in slots)
    )


def _listed_class(slot: Slot, values: SlotValues, language: str | None) -> WordClass:
    return WordClass(*slot, dict.fromkeys(values.phrases, 1), values.numbers, language)


def _open_class(label: str, counts: Counter[str], language: str | None) -> WordClass:
    numbers = sum(n for phrase, n in counts.items() if language and grammar(language).accepts(phrase.split()))
    beyond = "number" if numbers >= _NUMERIC_SHARE * counts.total() else WORDS
    return WordClass(label, label, dict(counts), beyond, language)
