"""Completing a network's folder with the parts that are fitted from the same data."""

import logging
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from accelerate import PartialState

from hf_slu.confidence.assessment import Confidence, Settings
from hf_slu.confidence.decision import Costs
from hf_slu.confidence.evidence import Judged
from hf_slu.confidence.words import WordConfidence
from hf_slu.corpora.utterance import Utterance
from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.greedy import decode_greedily
from hf_slu.decoding.language_model import LanguageModel
from hf_slu.decoding.learning import DEFAULT_ORDER
from hf_slu.decoding.search import BeamSearch
from hf_slu.decoding.tuning import Heard, count_errors, measure, tune
from hf_slu.errors import SLUError
from hf_slu.inference.parts import Parts
from hf_slu.inference.pipeline import SLUPipeline
from hf_slu.model.loading import SpeechModel
from hf_slu.progress import track
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import TaggedText
from hf_slu.training.plan import StagePlan
from hf_slu.training.trained_rows import unseen_rows
from hf_slu.workflows.lessons import Lesson
from hf_slu.workflows.trials import trials

logger = logging.getLogger(__name__)

MAX_TUNING_SECONDS = 1800


def fit_parts(folder: Path, plan: StagePlan, order: int | None = None) -> None:
    """`folder` is a draft that holds the last stage's network; nobody reads it until this returns."""
    model = SpeechModel.load(folder)
    train, validation = (
        [row for split in splits for row in split.utterances] for splits in (plan.train, plan.validation)
    )
    lesson = Lesson.of_rows(train, model.tokenizer, model.network.config.transform)
    decoder = choose_decoder(
        model, searches(model, trained_candidates(lesson, order or DEFAULT_ORDER)), validation
    )
    parts = calibrated(model, Parts(lesson.values, decoder, lesson.intents()), validation)
    parts.save(folder, model.network.config)


def calibrated(model: SpeechModel, parts: Parts, rows: Sequence[Utterance]) -> Parts:
    """Fit the confidence, again with its settings if there was one. With too few rows, go without."""
    earlier = parts.confidence
    try:
        confidence = (
            fit_confidence(model, parts, rows, earlier.settings, earlier.words.refit)
            if earlier
            else fit_confidence(model, parts, rows, Settings(costs=costs_of(model)))
        )
    except SLUError as error:
        logger.warning("The scores are uncalibrated: %s. `hf-slu calibrate` fits them later.", error)
        confidence = None
    return replace(parts, confidence=confidence)


def costs_of(model: SpeechModel) -> Costs:
    """The config keeps them, so that they outlast a confidence that had to be dropped."""
    return Costs(**model.network.config.costs or {})


def fit_confidence(
    model: SpeechModel,
    parts: Parts,
    rows: Sequence[Utterance],
    settings: Settings,
    fit_words: Callable[[Sequence[Judged]], WordConfidence] = WordConfidence.fit,
) -> Confidence:
    layer = settings.probed_layer(model.network.config.num_hidden_layers)
    unseen = unseen_rows(model.network.home, rows) if model.network.home else rows
    if rows and not unseen:
        raise SLUError("the network was trained on these recordings, so others are needed to judge it")
    if left_out := len(rows) - len(unseen):
        logger.info("%d recordings are left out, since the network was trained on them.", left_out)
    return Confidence.fit(trials(_pipeline(model, parts), unseen, [layer]), settings, layer, fit_words)


def _pipeline(model: SpeechModel, parts: Parts) -> SLUPipeline:
    device = PartialState().device
    return SLUPipeline(model.network, model.tokenizer, model.feature_extractor, device=device, parts=parts)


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


def hear(model: SpeechModel, rows: Sequence[Utterance]) -> list[Heard]:
    """Give the frame scores of a sample of the rows. A two-sided call has no one order of words to score."""
    config, tokenizer = model.network.config, model.tokenizer
    slu = _pipeline(model, Parts())
    rows, recordings, seconds = random.Random(0).sample(rows, len(rows)), [], 0.0
    for row, sides in zip(track(rows, "Hearing the validation split"), slu.frame_scores(rows), strict=True):
        if row.text is None:
            raise SLUError(f"{row.origin}: tuning needs text in every row")
        if len(sides) == 1:
            text = Spoken(tokenizer.language or row.language, tokenizer.alphabet).text(row.text)
            recordings.append(Heard(config.transform(text), sides[0]))
        if (seconds := seconds + len(sides[0]) * config.frame_seconds) > MAX_TUNING_SECONDS:
            break
    return recordings
