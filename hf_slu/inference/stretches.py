"""Decoding what was heard one stretch at a time, and keeping what confidence needs of each."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from hf_slu.confidence.assessment import Assessment, Confidence
from hf_slu.confidence.evidence import Evidence
from hf_slu.decoding.greedy import decode_greedily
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
    scores, samples = heard.scores[side], heard.recording.sides[side].samples
    states, decoder = heard.states[side] if heard.states else {}, parts.language_model
    samples_a_frame = config.frame_seconds * config.sampling_rate
    for frames in cut_at_pauses(scores, tokenizer.symbols, config.max_depth, config.frame_seconds):
        yield Evidence(
            decoder.decode(scores[frames], RIVALS)
            if decoder
            else [decode_greedily(scores[frames], tokenizer.symbols, config.max_depth)],
            scores[frames],
            tokenizer,
            config.frame_seconds,
            samples[round(frames.start * samples_a_frame) : round(frames.stop * samples_a_frame)],
            config.sampling_rate,
            decoder,
            parts.values,
            {layer: each[frames] for layer, each in states.items()},
            frames.start,
        )


def whole(stretches: Sequence[Evidence]) -> Hypothesis:
    """Join the stretches' best hypotheses, with frames counted from the recording's start."""
    return join([_delayed(each.best, each.first_frame) for each in stretches])


def assessed(stretches: Iterable[Evidence], confidence: Confidence) -> tuple[Hypothesis, Assessment]:
    """Give the whole hypothesis and its scores, holding one stretch's evidence at a time."""
    found = [(_delayed(each.best, each.first_frame), confidence.assess(each)) for each in stretches]
    return join([best for best, _ in found]), Assessment.joined([scores for _, scores in found])


def _delayed(hypothesis: Hypothesis, frames: int) -> Hypothesis:
    if not frames:
        return hypothesis
    words = (word._replace(start=word.start + frames, stop=word.stop + frames) for word in hypothesis.words)
    return replace(hypothesis, words=tuple(words))
