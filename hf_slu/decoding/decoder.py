"""What the beam search and the KenLM back end have in common."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Protocol, Self

from hf_slu.decoding.greedy import FrameScores
from hf_slu.decoding.hypothesis import Hypothesis


class Decoder(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...

    @property
    def settings(self) -> dict[str, float]: ...

    @property
    def tunable(self) -> Sequence[str]:
        """The settings that validation may choose."""

    def with_settings(self, settings: Mapping[str, float]) -> Self: ...

    def with_values(self, name: str, phrases: Sequence[str]) -> tuple[Self, set[str]]:
        """Replace the values of a slot or a label, and name the labels that this changes."""

    def knows(self, word: str) -> bool:
        """Whether the word is one of the n-grams', or of a class's values or numbers."""

    def expects(self, label: str, words: Sequence[str]) -> bool:
        """Whether the language model has met these words under that label, or has a class that holds them."""

    def decode(self, scores: FrameScores, n_best: int = 1, *, far: bool = False) -> list[Hypothesis]:
        """Give at most `n_best` different texts, the best first. `far` seeks unlikely ones too."""

    def save(self, folder: Path) -> None: ...
