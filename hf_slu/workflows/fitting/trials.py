"""Trying a model on tagged recordings and on degraded copies of them, to see where it is right."""

import random
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
from accelerate import PartialState

from hf_slu.audio.channels import split_sides
from hf_slu.audio.signal import Samples
from hf_slu.confidence.degrading import degrade, no_words, unintelligible
from hf_slu.confidence.evidence import Evidence, Judged, with_values
from hf_slu.confidence.judging import judge
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.inference.hearing import Heard
from hf_slu.inference.parts import Parts
from hf_slu.inference.pipeline import SLUPipeline
from hf_slu.inference.stretches import decode_stretches, whole
from hf_slu.model.loading import SpeechModel
from hf_slu.progress import track
from hf_slu.text.intents import same_intent
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import TaggedText

MAX_SECONDS = 1800

_FEWEST_RECORDINGS = 10
_SECONDS_OF_COPIES = 1800
_MOST_COPIES = 8
_ONE_UNINTELLIGIBLE_IN = 16
_SOUNDS_WITH_NO_WORDS = 48


class Trial(NamedTuple):
    """A row's sound at the model's rate, and what the model should write of it."""

    row: Utterance
    samples: Samples
    reference: TaggedText
    group: int


def pipeline_of(model: SpeechModel, parts: Parts) -> SLUPipeline:
    device = PartialState().device
    return SLUPipeline(model.network, model.tokenizer, model.feature_extractor, device=device, parts=parts)


def trials(slu: SLUPipeline, rows: Sequence[Utterance], layers: Collection[int] = ()) -> list[Judged]:
    """Judge the model on a sample of the rows, clean and degraded."""
    clean = clean_trials(slu, rows)
    judged = run_trials(slu, clean, layers) if len(clean) >= _FEWEST_RECORDINGS else []
    _check_enough(clean, judged, has_labels=bool(slu.labels))
    copies = degraded_trials(clean, slu.model.config.sampling_rate)
    return judged + [replace(each, is_copy=True) for each in run_trials(slu, copies, layers, "noisy copies")]


def _check_enough(clean: Sequence[Trial], judged: Sequence[Judged], has_labels: bool) -> None:
    """Refuse recordings from which nothing could be learned, before their copies are made and heard."""
    if has_labels and len(clean) >= _FEWEST_RECORDINGS and not any(each.reference.concepts for each in clean):
        raise SLUError("the recordings' text has no tags, so no concept can be judged")
    on_topic = (each for each in judged if not each.evidence.best.is_off_topic)
    useful = {each.group for each in on_topic if any(each.concepts if has_labels else each.words)}
    if len(useful) < _FEWEST_RECORDINGS:
        raise SLUError(
            f"confidence needs at least {_FEWEST_RECORDINGS} recordings in which the model gets a "
            f"{'concept' if has_labels else 'word'} right, and 30 or more are better; "
            f"there are {f'{len(useful)} among' if judged else 'only'} {len(clean)}"
        )


def clean_trials(
    slu: SLUPipeline, rows: Sequence[Utterance], max_seconds: float = MAX_SECONDS
) -> list[Trial]:
    """Read a sample of the rows. A two-sided call is left out: it has no one order of words to judge."""
    config, tokenizer, chosen, seconds = slu.model.config, slu.tokenizer, [], 0.0
    for group, row in random.Random(0).sample(list(enumerate(rows)), len(rows)):
        with located(row.origin):
            if row.audio is None or row.text is None:
                raise SLUError(f"the row has no {'audio' if row.audio is None else 'text'}")
            audio = row.audio.read().resample(config.sampling_rate)
            text = Spoken(tokenizer.language or row.language, tokenizer.alphabet).text(row.text)
        if len(sides := split_sides(audio)) == 1:
            chosen.append(Trial(row, sides[0].samples, config.transform(text), group))
            if (seconds := seconds + audio.duration) > max_seconds:
                break
    return chosen


def degraded_trials(clean: Sequence[Trial], rate: int) -> list[Trial]:
    """Make as many copies as a bounded time allows. Some say nothing, like noise or speech off the topic."""
    clean = [trial for trial in clean if trial.samples.any()]
    sounds = [trial.samples for trial in clean]
    rng = np.random.default_rng(0)
    copies = []
    seconds = sum(map(len, sounds)) / rate
    for trial in clean * int(np.clip(round(_SECONDS_OF_COPIES / max(seconds, 1)), 1, _MOST_COPIES)):
        copy = trial._replace(samples=degrade(trial.samples, rate, sounds, rng))
        if not rng.integers(_ONE_UNINTELLIGIBLE_IN):
            copy = trial._replace(samples=unintelligible(trial.samples), reference=TaggedText())
        copies.append(copy)
    for trial in islice(cycle(clean), _SOUNDS_WITH_NO_WORDS):
        copies.append(trial._replace(samples=no_words(rate, sounds, rng), reference=TaggedText()))
    return copies


def hear_trials(slu: SLUPipeline, chosen: Iterable[Trial], layers: Collection[int] = ()) -> Iterator[Heard]:
    field = slu.model.config.vector_field
    inputs = ({"audio": t.samples} | ({field: t.row.extra.get(field)} if field else {}) for t in chosen)
    return slu.hear(inputs, layers)


def run_trials(
    slu: SLUPipeline, chosen: Sequence[Trial], layers: Collection[int] = (), what: str = "recordings"
) -> list[Judged]:
    """Give one verdict for each trial, or for each stretch of a long one."""
    judged: list[Judged] = []
    for trial, heard in zip(track(chosen, f"Hearing {what}"), hear_trials(slu, chosen, layers), strict=True):
        stretches = decode_stretches(heard, 0, slu.parts, slu.tokenizer, slu.model.config)
        judged += _judged(slu, trial, list(stretches))
    return judged


def _judged(slu: SLUPipeline, trial: Trial, stretches: Sequence[Evidence]) -> Iterator[Judged]:
    parts = slu.parts
    text = with_values(whole(stretches), slu.parts.values)
    verdicts = judge(trial.reference, text, slu.tokenizer.language or trial.row.language)
    is_right = verdicts.same_concepts if slu.labels else verdicts.same_words
    if not trial.reference.words:
        is_right = not text.words
    elif parts.intents and trial.row.intent:
        is_right = (is_right or not slu.labels) and same_intent(
            trial.row.intent, parts.intents.classify(text)
        )
    words, concepts = iter(verdicts.words), iter(verdicts.concepts)
    for evidence in stretches:
        own_words = list(islice(words, len(evidence.text.words)))
        own_concepts = list(islice(concepts, len(evidence.text.concepts)))
        # What a long recording lacks cannot be laid on a stretch whose own parts are all right.
        own = own_concepts if slu.labels else own_words
        is_own_right = is_right or (len(stretches) > 1 and bool(own) and all(own))
        yield Judged(evidence, own_words, own_concepts, is_own_right, trial.group)
