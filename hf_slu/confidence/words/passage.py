"""Words that some recogniser heard in one stretch of speech."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hf_slu.audio.signal import Samples
from hf_slu.confidence.calibration import Numbers

Columns = dict[str, np.ndarray]
"""Named features, with one number for each word. NaN stands for what is not known."""

NO_SOUND = np.zeros(0, np.float32)


@dataclass(frozen=True, eq=False)
class Passage:
    """`starts` and `ends` are in seconds from the first sample.

    `posteriors` are in log odds, and `clues` holds whatever else is known of the words. `tags` has a part of
    speech or the like for each word, and `governors` the word that each depends on.
    """

    words: Sequence[str]
    starts: Numbers
    ends: Numbers
    posteriors: Numbers
    samples: Samples
    sampling_rate: int
    clues: Columns = field(default_factory=dict)
    tags: Mapping[str, Sequence[str]] = field(default_factory=dict)
    governors: Sequence[str] = ()

    @cached_property
    def log_lengths(self) -> Numbers:
        return np.log(np.fromiter(map(len, self.words), float))


@dataclass(frozen=True, eq=False)
class Labelled:
    """`right` is `None` for a word that no reference judges. Copies of a recording share a `group`."""

    passage: Passage
    right: Sequence[bool | None]
    group: int
