"""The further decoders, which score a text again on the network's frames alone."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hf_slu.confidence.decision import alignment
from hf_slu.confidence.decision.alignment import NO_SYMBOL, Arcs, Table
from hf_slu.confidence.forced import IMPOSSIBLE
from hf_slu.decoding.greedy import FrameScores
from hf_slu.model.tokenization import SLUTokenizer, is_marker, spelling
from hf_slu.text.tagged import TaggedText, opener

DECODERS = ("exact", "insertion", "deletion", "substitution")

_SYMBOLS_TRIED = 32  # An edit brings in one of the symbols that the network came nearest to writing.
# A network is too sure of how a name that it never saw is spelled. Chosen on the fitting calls of
# benchmarks/directory.py, among 1, 2, 3 and 5.
_TEMPERATURE = 3.0
_LOWEST = -300.0  # Keeps every weight above 0.


class Frames:
    """Frame scores by what a symbol writes, spaces apart: where a name is cut into words cannot be heard.

    Without `markers`, they too count as blanks. The network's own reading scores 0.
    """

    def __init__(self, scores: FrameScores, tokenizer: SLUTokenizer, markers: bool = True) -> None:
        self._writing = _writing(tokenizer.symbols, markers)
        scores = np.fmax(scores, _LOWEST, dtype=np.float32)[:, self._writing.order]
        merged = np.maximum.reduceat(scores, self._writing.starts, axis=1)
        self.scores: Table = np.ascontiguousarray(merged - merged.max(axis=1, keepdims=True))

    @cached_property
    def own_reading(self) -> str:
        best = self.scores.argmax(axis=1)
        return "".join(self._writing.texts[best[np.diff(best, prepend=-1) != 0]])

    @cached_property
    def likeliest(self) -> np.ndarray:
        return 1 + np.argsort(-self.scores[:, 1:].max(axis=0, initial=_LOWEST))[:_SYMBOLS_TRIED]

    def letters_of(self, text: TaggedText) -> str:
        """Leave out the spaces, and the markers that the network cannot write."""
        labels = (c.label if opener(c.label) in self._writing.columns else None for c in text.concepts)
        return "".join(text.relabel(labels).tokens(shared_closer=True))

    def arcs(self, letters: str) -> Arcs:
        columns, lengths = self._writing.columns, self._writing.lengths
        arcs = [
            (first, first + length, column)
            for first in range(len(letters))
            for length in lengths
            if first + length <= len(letters) and (column := columns.get(letters[first : first + length]))
        ]
        return np.array(arcs, np.int64).reshape(-1, 3)

    def lenient_score(self, letters: str) -> float:
        """Add up all the alignments on flattened scores, where the network's second choices count too."""
        return max(alignment.all_paths(self._flattened, self.arcs(letters), len(letters)), IMPOSSIBLE)

    @cached_property
    def _flattened(self) -> np.ndarray:
        return np.exp(self.scores / _TEMPERATURE, dtype=np.float64)


class Rescored:
    """The score of a text's best path under each of the `DECODERS`: as it is, or with exactly one edit."""

    def __init__(self, text: TaggedText, frames: Frames) -> None:
        letters = frames.letters_of(text)
        self._frames = frames
        self._letters = len(letters)
        self._arcs = frames.arcs(letters)
        self._forward = alignment.lattice(frames.scores, self._arcs, self._letters)

    def score(self, decoder: str) -> float:
        if decoder == "exact":
            score = self._forward[-1, -1, 0]
        elif decoder == "deletion":
            score = alignment.best_without(self._forward, self._backward, self._arcs)
        else:
            places = np.array([(place, place, NO_SYMBOL) for place in range(self._letters + 1)])
            gaps = places if decoder == "insertion" else self._arcs
            score = alignment.best_with_another(
                self._frames.scores, self._forward, self._backward, gaps, self._frames.likeliest
            )
        return max(float(score), IMPOSSIBLE)

    @cached_property
    def _backward(self) -> Table:
        arcs = self._arcs.copy()
        arcs[:, :2] = self._letters - self._arcs[:, 1::-1]
        return alignment.lattice(self._frames.scores[::-1].copy(), arcs, self._letters)


class _Writing(NamedTuple):
    """Sorted by `order`, the symbols that write each of `texts` are together, from one of `starts`."""

    texts: np.ndarray
    order: np.ndarray
    starts: np.ndarray
    columns: dict[str, int]
    lengths: set[int]


@lru_cache(maxsize=8)
def _writing(symbols: Sequence[str], markers: bool) -> _Writing:
    """What writes nothing sorts first, and so is the blank."""
    written = np.array([s * markers if is_marker(s) else spelling(s).strip() for s in symbols])
    order = np.argsort(written)
    texts, starts = np.unique(written[order], return_index=True)
    columns = {text: column for column, text in enumerate(texts.tolist()) if text}
    return _Writing(texts, order, starts, columns, set(map(len, columns)))
