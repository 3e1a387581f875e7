"""What confidence is computed from, and what it is fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hf_slu.audio.signal import Samples
from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.greedy import FrameScores
from hf_slu.decoding.hypothesis import Hypothesis
from hf_slu.model.tokenization import SLUTokenizer
from hf_slu.text.tagged import Concept, TaggedText
from hf_slu.text.values import ValueTable

States = NDArray[np.float16]
"""A layer's hidden states, one row for each CTC frame."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """One decoded stretch of speech: a whole clip, or up to 30 s of a long recording.

    `hypotheses` come best first, and count their frames from the stretch's start, which is `first_frame`
    of the recording. `states` holds only the layers that were asked for.
    """

    hypotheses: Sequence[Hypothesis]
    scores: FrameScores
    tokenizer: SLUTokenizer
    frame_seconds: float
    samples: Samples
    sampling_rate: int
    decoder: Decoder | None = None
    values: ValueTable = field(default_factory=ValueTable)
    states: Mapping[int, States] = field(default_factory=dict)
    first_frame: int = 0

    @property
    def best(self) -> Hypothesis:
        return self.hypotheses[0]

    @cached_property
    def text(self) -> TaggedText:
        """The best text, with its values."""
        return with_values(self.best, self.values)


@dataclass(frozen=True, eq=False)
class Judged:
    """Evidence, and which of its best hypothesis's words and concepts are right.

    `is_right` also asks that nothing be missing. The degraded copies of one recording share a `group`.
    """

    evidence: Evidence
    words: Sequence[bool]
    concepts: Sequence[bool]
    is_right: bool
    group: int
    is_copy: bool = False


def value_of(concept: Concept, hypothesis: Hypothesis, values: ValueTable) -> str:
    said = (word.text for word in hypothesis.words[concept.start : concept.stop] if not word.is_filler)
    return values.value_of(concept.label, " ".join(said))


def with_values(hypothesis: Hypothesis, values: ValueTable) -> TaggedText:
    return hypothesis.text.revalue(value_of(each, hypothesis, values) for each in hypothesis.text.concepts)
