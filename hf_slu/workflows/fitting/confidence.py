"""Fitting a model's confidence on recordings that its network was not trained on."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from hf_slu.confidence.assessment import Confidence, Settings
from hf_slu.confidence.decision import Costs
from hf_slu.confidence.evidence import Judged
from hf_slu.confidence.words import WordConfidence
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.inference.parts import Parts
from hf_slu.model.loading import SpeechModel
from hf_slu.training.trained_rows import unseen_rows
from hf_slu.workflows.fitting.trials import pipeline_of, trials

logger = logging.getLogger(__name__)


def with_confidence(model: SpeechModel, parts: Parts, rows: Sequence[Utterance]) -> Parts:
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
    judged = trials(pipeline_of(model, parts), unseen, [layer])
    confidence = Confidence.fit(judged, settings, layer, fit_words)
    _report_decisions(confidence, [each for each in judged if not each.is_copy])
    return confidence


def _report_decisions(confidence: Confidence, clean: Sequence[Judged]) -> None:
    counts = Counter((each.is_right, bool(confidence.assess(each.evidence).accepted)) for each in clean)
    logger.info(
        "On these recordings, the model accepts %d of its %d right results, and %d of its %d wrong ones.",
        *(counts[True, True], counts[True, True] + counts[True, False]),
        *(counts[False, True], counts[False, True] + counts[False, False]),
    )
