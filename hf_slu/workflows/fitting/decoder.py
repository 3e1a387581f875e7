"""Choosing a model's language model, and its settings, on validation recordings."""

import logging
from collections.abc import Mapping, Sequence

from hf_slu.corpora.utterance import Utterance
from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.greedy import decode_greedily
from hf_slu.decoding.language_model import LanguageModel
from hf_slu.decoding.learning import DEFAULT_ORDER
from hf_slu.decoding.search import BeamSearch
from hf_slu.decoding.tuning import TuningCase, count_errors, measure, tune
from hf_slu.errors import SLUError
from hf_slu.inference.parts import Parts
from hf_slu.model.loading import SpeechModel
from hf_slu.progress import track
from hf_slu.text.tagged import TaggedText
from hf_slu.workflows.fitting.lessons import Lesson
from hf_slu.workflows.fitting.trials import clean_trials, hear_trials, pipeline_of

logger = logging.getLogger(__name__)


def trained_candidates(
    lesson: Lesson, order: int = DEFAULT_ORDER, prune: Sequence[int] = (), numbers: bool | None = None
) -> list[LanguageModel]:
    """Give the language model with the number class and the one without, unless `numbers` chooses."""
    material, language = lesson.material, lesson.values.language
    if numbers and not language:
        raise SLUError("numbers have a grammar in English and French only")
    materials = [material.with_number_class(language)] if language and numbers is not False else []
    if not materials or (numbers is None and materials[0] is not material):
        materials.append(material)
    return [each.language_model(order, prune) for each in materials]


def searches(model: SpeechModel, candidates: Sequence[LanguageModel]) -> list[Decoder]:
    config = model.network.config
    return [BeamSearch(each, model.tokenizer, config.max_depth, config.frame_seconds) for each in candidates]


def choose_decoder(
    model: SpeechModel,
    candidates: Sequence[Decoder],
    validation: Sequence[Utterance],
    fixed: Mapping[str, float] | None = None,
) -> Decoder:
    """Give the candidate that does best on `validation`, tuned there but for the `fixed` settings."""
    candidates = [candidate.with_settings(fixed or {}) for candidate in candidates]
    if not validation:
        return candidates[0]
    recordings, symbols = hear(model, validation), model.tokenizer.symbols
    depth = model.network.config.max_depth
    best = min((measure(each, recordings) for each in candidates), key=lambda found: found.errors)
    greedy = count_errors(recordings, lambda scores: decode_greedily(scores, symbols, depth).text)
    if best.errors >= count_errors(recordings, lambda scores: TaggedText()):
        logger.warning("The model gets nothing right on validation, so its language model is not tuned.")
        return candidates[0]
    best = tune(best, recordings, fixed or {})
    logger.info(
        "Language model: %d errors of words and concepts on %d validation utterances, against %d without it.",
        *(best.errors, len(recordings), greedy),
    )
    return best.decoder


def hear(model: SpeechModel, rows: Sequence[Utterance]) -> list[TuningCase]:
    """Give the frame scores of a sample of the rows."""
    slu = pipeline_of(model, Parts())
    chosen = clean_trials(slu, rows)
    heard = hear_trials(slu, track(chosen, "Hearing the validation split"))
    return [TuningCase(trial.reference, each.scores[0]) for trial, each in zip(chosen, heard, strict=True)]
