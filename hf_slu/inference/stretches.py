"""Decoding what was heard one stretch at a time, and keeping what confidence needs of each."""

from collections.abc import Iterable, Iterator, Sequence

from hf_slu.confidence.assessment import Assessment, Confidence
from hf_slu.confidence.evidence import Evidence
from hf_slu.decoding.hypothesis import Hypothesis
from hf_slu.decoding.segments import cut_at_pauses, join
from hf_slu.inference.hearing import Heard
from hf_slu.inference.parts import Parts
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.tokenization import SLUTokenizer

RIVALS = 8


def decode_stretches(
    heard: Heard, side: int, parts: Parts, tokenizer: SLUTokenizer, config: SLUConfig
) -> Iterator[Evidence]:
    scores = heard.scores[side]
    samples = heard.recording.sides[side].samples
    states = heard.states[side] if heard.states else {}
    samples_a_frame = config.frame_seconds * config.sampling_rate
    for frames in cut_at_pauses(scores, tokenizer.symbols, config.max_depth, config.frame_seconds):
        yield Evidence(
            parts.decode(scores[frames], tokenizer, config, RIVALS),
            scores[frames],
            tokenizer,
            config.frame_seconds,
            samples[round(frames.start * samples_a_frame) : round(frames.stop * samples_a_frame)],
            config.sampling_rate,
            parts.language_model,
            parts.values,
            {layer: each[frames] for layer, each in states.items()},
            frames.start,
        )


def whole(stretches: Sequence[Evidence]) -> Hypothesis:
    """Join the stretches' best hypotheses, with frames counted from the recording's start."""
    return join([each.best.delayed(each.first_frame) for each in stretches])


def assessed(stretches: Iterable[Evidence], confidence: Confidence) -> tuple[Hypothesis, Assessment]:
    """Give the whole hypothesis and its scores, holding one stretch's evidence at a time."""
    found = [(each.best.delayed(each.first_frame), confidence.assess(each)) for each in stretches]
    return join([best for best, _ in found]), Assessment.joined([scores for _, scores in found])
