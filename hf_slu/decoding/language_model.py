"""All that the beam search knows of a language: n-grams, classes, nestings, and how much to trust them."""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, get_type_hints

import numpy as np

from hf_slu.decoding.classes import NUMBER_CLASS, WORDS, WordClass
from hf_slu.decoding.ngrams import NGRAM, START, UNKNOWN, NgramModel
from hf_slu.errors import SLUError, check_choice
from hf_slu.text.number_grammar import find_numbers
from hf_slu.text.tagged import CLOSER, opener

SETTINGS_FILE = "settings.json"
_CLASSES_FILE = "classes.json"
_VOCABULARY_FILE = "vocabulary.json"
_NGRAMS_FILE = "ngrams-{}.npy"
_LARGEST_SETTING = 10_000


class Weights(NamedTuple):
    """`weight` multiplies the language model's natural log probabilities, to which the others add.

    Each letter earns `letter_bonus`, and a letter of an unknown word or a filler loses `unknown_letter`.
    A run of unknown words is the n-grams' `<unk>`, less `unknown_penalty`. A run of fillers costs
    `filler_penalty`, and the n-grams pass over it. Entering a class costs `class_penalty`, and a letter
    of an unknown word in an open class `value_letter`.
    """

    weight: float = 0.7
    letter_bonus: float = 0.5
    unknown_letter: float = 2.0
    unknown_penalty: float = 0.0
    filler_penalty: float = 12.0
    class_penalty: float = 0.0
    value_letter: float = 2.0


class Blank(NamedTuple):
    """The search multiplies the blank's log odds by `blank_scale`, and takes off `blank_penalty`.

    In noise, a recogniser drops words behind a hesitant blank. This brings them back; sure blanks stay sure.
    """

    blank_scale: float = 1.0
    blank_penalty: float = 0.0


class Topic(NamedTuple):
    """Speech is off topic unless its score beats that of the network's own reading by `topic_threshold`.

    The own reading pays `topic_letter` for each of its letters, as any sentence of the language would, and
    gets back `topic_common` for each beyond the third in a number or a word of courtesy. Its log probability
    counts `topic_doubt` times more, since what a network writes without conviction is seldom what was said.

    The domain's reading gets back `topic_filler` for each run of fillers, since a hesitation changes no
    topic, and pays `topic_vague` if the domain knows no word of it but numbers and courtesy. More than
    `topic_share` of its letters must be in words that the domain knows.
    """

    topic_threshold: float = 0.0
    topic_letter: float = 0.0
    topic_common: float = 0.0
    topic_doubt: float = 0.0
    topic_filler: float = 0.0
    topic_vague: float = 0.0
    topic_share: float = 0.0


class Beam(NamedTuple):
    """Each frame tries its best `symbols`, and keeps `width` readings within `margin` of the best score."""

    width: int = 64
    margin: float = 12.0
    symbols: int = 32


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """`ngrams` holds one model, or one for each intent; they share a vocabulary.

    `nestings` holds the pairs of an enclosing label, or "", and a label seen directly inside it.
    `set_by_user` names the settings that must outlive a change of text.
    """

    ngrams: Sequence[NgramModel]
    classes: Sequence[WordClass] = ()
    nestings: frozenset[tuple[str, str]] = frozenset()
    weights: Weights = field(default_factory=Weights)
    beam: Beam = field(default_factory=Beam)
    blank: Blank = field(default_factory=Blank)
    topic: Topic | None = None
    set_by_user: frozenset[str] = frozenset()

    @property
    def vocabulary(self) -> Sequence[str]:
        return self.ngrams[0].vocabulary

    @property
    def numbers(self) -> Mapping[str, int]:
        return self.ngrams[0].numbers

    @property
    def labels(self) -> set[str]:
        return {label for _, label in self.nestings} | {each.label for each in self.classes if each.label}

    @property
    def is_open(self) -> bool:
        """Whether some class takes any words."""
        return any(each.beyond == WORDS for each in self.classes)

    @property
    def settings(self) -> dict[str, float]:
        groups = (self.weights, self.beam, self.blank, self.topic)
        return {name: value for group in groups if group for name, value in group._asdict().items()}

    def knows(self, word: str) -> bool:
        return word in self.numbers or any(word in each.words for each in self.classes)

    def expects(self, label: str, words: Sequence[str]) -> bool:
        if classes := [each for each in self.classes if each.label == label]:
            return any(each.holds(words) for each in classes)
        closer = next((token for token in closer_tokens(label) if token in self.numbers), CLOSER)
        tokens = [opener_token(label), *words, closer]
        numbers = next((each for each in self.classes if each.token == NUMBER_CLASS.token), None)
        if numbers and (language := numbers.language):
            for start, stop in reversed(list(find_numbers(tokens, language))):
                tokens[start:stop] = [NUMBER_CLASS.token]
        return any(ngrams.has_seen(tokens) for ngrams in self.ngrams)

    def with_settings(self, settings: Mapping[str, float]) -> "LanguageModel":
        """Change fields of `weights`, `beam`, `blank` or `topic` by name."""
        check_settings(settings, self.settings)
        values = self.settings | dict(settings)
        weights, beam, blank, topic = (
            group and type(group)(*(kind(values[name]) for name, kind in get_type_hints(type(group)).items()))
            for group in (self.weights, self.beam, self.blank, self.topic)
        )
        return replace(self, weights=weights, beam=beam, blank=blank, topic=topic)  # type: ignore[arg-type]

    @classmethod
    def load(cls, folder: Path) -> "LanguageModel":
        saved, classes, vocabulary = (
            json.loads((folder / name).read_bytes())
            for name in (SETTINGS_FILE, _CLASSES_FILE, _VOCABULARY_FILE)
        )
        ngrams = [
            NgramModel(
                vocabulary, np.load(folder / _NGRAMS_FILE.format(index)).astype(NGRAM, casting="equiv")
            )
            for index in range(saved.pop("models"))
        ]
        nestings = frozenset(map(tuple, saved.pop("nestings")))
        topic = Topic() if "topic_threshold" in saved else None
        model = cls(ngrams, [WordClass(**each) for each in classes], nestings, topic=topic)
        return replace(model, set_by_user=frozenset(saved.pop("set_by_user", ()))).with_settings(saved)

    def save(self, folder: Path) -> None:
        settings = {**self.settings, "models": len(self.ngrams), "nestings": sorted(self.nestings)}
        settings |= {"set_by_user": sorted(self.set_by_user)} if self.set_by_user else {}
        files = {SETTINGS_FILE: settings, _CLASSES_FILE: list(map(asdict, self.classes))}
        for name, content in (files | {_VOCABULARY_FILE: self.vocabulary}).items():
            (folder / name).write_text(json.dumps(content, ensure_ascii=False, indent=1), encoding="utf-8")
        for index, model in enumerate(self.ngrams):
            np.save(folder / _NGRAMS_FILE.format(index), model.ngrams)


def check_settings(settings: Mapping[str, float], known: Collection[str]) -> None:
    for name, value in settings.items():
        check_choice("setting", name, known)
        lowest = 1 if name in Beam._fields else 0 if name == "weight" else -_LARGEST_SETTING
        if not lowest <= value <= _LARGEST_SETTING:
            raise SLUError(f"{name} must be from {lowest} to {_LARGEST_SETTING}, not {value}")


def opener_token(label: str) -> str:
    """Give a label's opener as a word of the n-grams, which keep two such words for themselves."""
    return opener(opener(label)) if opener(label) in (START, UNKNOWN) else opener(label)


def closer_tokens(label: str) -> tuple[str, ...]:
    """Give the words that may close a label. Another toolkit's model may have either."""
    return (CLOSER,) if opener(label) == START else (f"</{label}>", CLOSER)
