"""A stage's examples: stored audio, and the text that the network should write for it."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.tokenization import spell
from hf_slu.model.utterance_vectors import Vector, utterance_vector
from hf_slu.text.normalization import normalize
from hf_slu.text.tagged import TaggedText
from hf_slu.text.transforms import LabelTransform
from hf_slu.training.clips import Clip
from hf_slu.training.corpus import Split

logger = logging.getLogger(__name__)

MAX_SECONDS = 120
MAX_VALIDATION_SECONDS = 600
# An encoder's convolutions may lose a step at each end.
_SPARE_STEPS = 2


@dataclass(frozen=True, slots=True)
class Example:
    """`min_seconds` is the least audio that has a frame for each symbol of `text`."""

    clip: Clip
    text: TaggedText
    min_seconds: float
    vector: Vector | None
    origin: str

    @property
    def is_trainable(self) -> bool:
        return self.min_seconds <= self.clip.seconds <= MAX_SECONDS


def target_text(utterance: Utterance, transform: LabelTransform, language: str | None) -> TaggedText:
    return transform(normalize(utterance.text or TaggedText(), language or utterance.language))


def make_examples(splits: Sequence[Split], config: SLUConfig, language: str | None) -> Iterator[Example]:
    transform = config.transform
    for split in splits:
        for utterance, clip in zip(split.utterances, split.clips, strict=True):
            text = target_text(utterance, transform, language)
            frames = _frames_needed(text) + _SPARE_STEPS * config.frames_per_step
            vector = None
            if config.vector_field:
                with located(utterance.origin):
                    vector = utterance_vector(utterance.extra, config.vector_field, config.vector_size)
            yield Example(clip, text, frames * config.frame_seconds, vector, utterance.origin)


def report_untrainable(examples: Sequence[Example], stage: str) -> None:
    """Count the examples that CTC cannot align or that would exhaust memory. Training leaves them out."""
    skipped = [example for example in examples if not example.is_trainable]
    reasons = {
        "too short for their text": [example for example in skipped if example.clip.seconds <= MAX_SECONDS],
        f"longer than {MAX_SECONDS} s": [
            example for example in skipped if example.clip.seconds > MAX_SECONDS
        ],
    }
    notes = [
        f"{len(found)} of {len(examples)} utterances are {reason} (first: {found[0].origin})"
        for reason, found in reasons.items()
        if found
    ]
    if len(skipped) == len(examples):
        raise SLUError(f"nothing is left to train on: {'; '.join(notes)}")
    for note in notes:
        logger.warning("%s: skipped: %s", stage, note)


def check_validation(examples: Sequence[Example]) -> None:
    for example in examples:
        if example.clip.seconds > MAX_VALIDATION_SECONDS:
            raise SLUError(
                f"{example.origin}: a validation row may last {MAX_VALIDATION_SECONDS} s; cut it into turns"
            )


def _frames_needed(text: TaggedText) -> int:
    """CTC needs a frame for each symbol, and a blank between two that are the same."""
    symbols = list(spell(text.tokens(shared_closer=True)))
    return len(symbols) + sum(first == second for first, second in pairwise(symbols))
