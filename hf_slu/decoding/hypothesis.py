"""What a decoder gives: tagged text, and where and how surely each part of it was written."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from hf_slu.model.tokenization import WORD_BOUNDARY, is_marker
from hf_slu.text.tagged import TaggedText


class Emission(NamedTuple):
    """A symbol or a word, written over frames `start` to `stop`."""

    text: str
    start: int
    stop: int
    probability: float


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """`words` runs parallel to `text.words`."""

    text: TaggedText
    words: tuple[Emission, ...]

    @classmethod
    def from_symbols(cls, symbols: Iterable[Emission], max_depth: int) -> "Hypothesis":
        """Join letters into words, each as probable as its weakest letter, and repair the markers."""
        tokens: list[Emission] = []
        inside_word = False
        for symbol in symbols:
            is_letter = symbol.text != WORD_BOUNDARY and not is_marker(symbol.text)
            if is_letter and inside_word:
                text, start, _, probability = tokens[-1]
                tokens[-1] = Emission(
                    text + symbol.text, start, symbol.stop, min(probability, symbol.probability)
                )
            elif symbol.text != WORD_BOUNDARY:
                tokens.append(symbol)
            inside_word = is_letter
        tagged = TaggedText.repair(" ".join(token.text for token in tokens), max_depth=max_depth)
        return cls(tagged, tuple(token for token in tokens if not is_marker(token.text)))
