"""What a decoder gives: tagged text, and where and how surely each part of it was written."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from hf_slu.model.tokenization import is_marker, spelling
from hf_slu.text.tagged import TaggedText


class Emission(NamedTuple):
    """A symbol or a word, written over frames `start` to `stop`. A filler is no part of a value."""

    text: str
    start: int
    stop: int
    probability: float
    is_filler: bool = False


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """`words` runs parallel to `text.words`.

    A beam search gives `score`, the network's log probability plus the language model's weighted one;
    `posterior`, its share among the hypotheses given with it; and, if the language model can tell,
    `on_topic`, the probability that the speech is of its domain.
    """

    text: TaggedText
    words: tuple[Emission, ...]
    score: float = 0.0
    posterior: float = 1.0
    on_topic: float | None = None

    @property
    def is_off_topic(self) -> bool:
        return self.on_topic is not None and self.on_topic < 0.5

    def delayed(self, frames: int) -> "Hypothesis":
        """Count the frames of a stretch's words from the start of its recording."""
        if not frames:
            return self
        words = (word._replace(start=word.start + frames, stop=word.stop + frames) for word in self.words)
        return replace(self, words=tuple(words))

    @classmethod
    def from_symbols(cls, symbols: Iterable[Emission], max_depth: int) -> "Hypothesis":
        """Join letters into words, each as probable as its weakest letter, and repair the markers."""
        tokens: list[str] = []
        words: list[Emission] = []
        inside_word = False
        for symbol, start, stop, probability, is_filler in symbols:
            if is_marker(symbol):
                tokens.append(symbol)
                inside_word = False
                continue
            letters = spelling(symbol)
            if letters[:1] == " ":
                letters, inside_word = letters[1:], False
            if letters and inside_word:
                word = words.pop()
                letters = tokens.pop() + letters
                start = word.start
                probability = min(word.probability, probability)
            if letters:
                tokens.append(letters)
                words.append(Emission(letters, start, stop, probability, is_filler))
                inside_word = True
        return cls(TaggedText.repair(" ".join(tokens), max_depth=max_depth), tuple(words))
