"""From passages to the table of numbers that the detectors read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hf_slu.confidence.cross_fitting import Mask
from hf_slu.confidence.words import prosody
from hf_slu.confidence.words.passage import Columns, Passage

REACH = 2
"""A word is read with this many neighbours on each side."""

POSTERIOR = "posterior"

_FARTHEST_DEVIATIONS = 5
_MOST_TAGS = 100


class Table(NamedTuple):
    """One row a word, passage after passage. `terms` numbers the word in a vocabulary, then its governor."""

    numbers: NDArray[np.float32]
    terms: NDArray[np.int64]
    passages: NDArray[np.int64]

    def only(self, rows: Mask) -> "Table":
        return Table(self.numbers[rows], self.terms[rows], self.passages[rows])

    def windows(self) -> NDArray[np.int64]:
        """Give the rows around each word, itself in the middle. Beyond its passage, the row is -1."""
        rows = np.arange(len(self.passages))[:, None] + np.arange(-REACH, REACH + 1)
        padded = np.concatenate([[-1] * REACH, self.passages, [-1] * REACH])
        return np.where(padded[rows + REACH] == self.passages[:, None], rows, -1)


def describe(passage: Passage, with_prosody: str) -> Columns:
    columns = {
        POSTERIOR: passage.posteriors,
        "length": passage.log_lengths,
        **passage.clues,
    }
    if with_prosody != "none":
        columns |= prosody.timing(passage) | prosody.loudness(passage)
    if with_prosody == "pitch":
        columns |= prosody.pitch(passage)
    for kind, tags in passage.tags.items():
        columns |= {f"{kind}={tag}": np.array([each == tag for each in tags]) for tag in dict.fromkeys(tags)}
    return columns


@dataclass(frozen=True)
class Scaler:
    """The features that were fitted, the posterior first. A tag such as `pos=NOUN` stays 0 or 1."""

    names: list[str]
    means: list[float]
    deviations: list[float]

    @classmethod
    def fit(cls, described: Sequence[Columns]) -> "Scaler":
        counts = Counter(chain.from_iterable(described))
        tags = [name for name, _ in counts.most_common() if "=" in name][:_MOST_TAGS]
        scales = {POSTERIOR: (0.0, 1.0)}
        for name in (name for name in counts if "=" not in name):
            values = np.concatenate([each[name] for each in described if name in each], dtype=float)
            if len(known := values[~np.isnan(values)]) and known.std() > 1e-6:
                scales[name] = (float(known.mean()), float(known.std()))
        scales |= dict.fromkeys(tags, (0.0, 1.0))
        return cls(list(scales), *map(list, zip(*scales.values(), strict=True)))

    @cached_property
    def _scales(self) -> NDArray[np.float32]:
        return np.array([self.means, self.deviations], np.float32)

    def __call__(self, columns: Columns) -> NDArray[np.float32]:
        """What is not known is taken to be average."""
        unknown = np.full(len(columns[POSTERIOR]), np.nan)
        raw = np.array([columns.get(name, unknown) for name in self.names], np.float32).T
        scaled = (raw - self._scales[0]) / self._scales[1]
        scaled[np.isnan(scaled)] = 0
        return np.minimum(np.maximum(scaled, -_FARTHEST_DEVIATIONS), _FARTHEST_DEVIATIONS)
