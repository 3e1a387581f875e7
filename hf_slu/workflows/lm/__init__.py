"""`lm`: make a model folder's language model again, from other text or another toolkit's file, or tune it."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_slu.corpora.data import Data, load_split, split_names
from hf_slu.corpora.utterance import Utterance
from hf_slu.decoding.arpa import write_arpa
from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.learning import DEFAULT_ORDER
from hf_slu.decoding.search import BeamSearch
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, file_of
from hf_slu.inference.parts import Parts
from hf_slu.model.loading import SpeechModel
from hf_slu.workflows.fitting.confidence import with_confidence
from hf_slu.workflows.fitting.decoder import choose_decoder
from hf_slu.workflows.fitting.revising import check_writable, revising
from hf_slu.workflows.lm.sources import Estimation, decoders_from

logger = logging.getLogger(__name__)


def lm(
    model: PathLike,
    sources: "Data | Sequence[Data]" = (),
    output: PathLike | None = None,
    *,
    validation: "Data | None" = None,
    order: int = DEFAULT_ORDER,
    prune: Sequence[int] = (),
    numbers: bool | None = None,
    classes: Mapping[str, PathLike] | None = None,
    settings: Mapping[str, float] | None = None,
    export: PathLike | None = None,
) -> dict[str, Any]:
    """Replace the language model of `model`, or of a copy in `output`, and describe the new one.

    Args:
        sources: Tagged text or data; or one domain, ARPA or KenLM binary file. With none, the n-grams stay.
        validation: Recordings on which to tune the settings and fit the confidence again. By default, a
            source folder's validation split. A calibrated model cannot be changed in place without them.
        prune: Drop the bigrams, trigrams and so on that were seen this many times or fewer.
        numbers: Whether numbers are a class. By default they are, unless validation does better without.
        classes: For a label, a file of all its values, or a built-in slot such as "digits".
        settings: Weights and beam sizes that tuning must leave as given.
        export: Also write the n-grams to this ARPA file.
    """
    sources = list(sources) if isinstance(sources, list | tuple) else [sources]
    estimation = Estimation(order, tuple(prune), numbers, classes or {})
    is_changed = bool(sources or validation is not None or settings)
    if is_changed:
        check_writable(model, output)
    if export and any(path and path.resolve() == Path(export).resolve() for path in map(file_of, sources)):
        raise SLUError(f"{export} is a source; export to another file")
    if (own := file_of(validation)) and any(path and path.samefile(own) for path in map(file_of, sources)):
        raise SLUError(f"{validation} is a source; a language model cannot be tuned on its own text")
    if validation is None:
        validation = next((each for each in sources if "validation" in split_names(each)), None)
        rows = [row for row in load_split(validation, "validation") if row.audio] if validation else []
    else:
        rows = load_split(validation, "validation")

    with revising(model, output, replaced="language_model" if sources else None) as revision:
        must_stay_calibrated = is_changed and not output and revision.parts.confidence
        if must_stay_calibrated and not rows:
            raise _losing_confidence(model)
        speech = revision.model
        parts, candidates = decoders_from(sources, estimation, speech, revision.parts)
        _warn_of_losses(revision.parts, replace(parts, language_model=candidates[0]))
        decoder = choose_decoder(speech, candidates, rows, settings)
        if settings and isinstance(decoder, BeamSearch):
            decoder = decoder.with_set_by_user(settings)
        if export:
            _export(decoder, export)
        if is_changed:
            parts = replace(parts, language_model=decoder, confidence=revision.parts.confidence)
            parts = _recalibrated(speech, parts, rows)
        if must_stay_calibrated and not parts.confidence:
            raise _losing_confidence(model)
        if output or is_changed:
            revision.save(parts)
    summary = {"tuned": bool(rows), "calibrated": parts.confidence is not None}
    return _summary(decoder) | summary | decoder.settings


def _warn_of_losses(before: Parts, after: Parts) -> None:
    def known(parts: Parts) -> set[str]:
        labels = parts.language_model.labels if parts.language_model else ()
        return {*(f"<{label}>" for label in labels), *(parts.intents.intents if parts.intents else ())}

    if lost := sorted(known(before) - known(after)):
        logger.warning("The sources replace the earlier text, and lack %s; name it too to keep them.", lost)


def _losing_confidence(model: PathLike) -> SLUError:
    return SLUError(
        f"{model} would lose its confidence, which was fitted with the present language model; "
        "give enough --validation recordings to fit it again, or --output for an uncalibrated copy"
    )


def _recalibrated(speech: SpeechModel, parts: Parts, rows: Sequence[Utterance]) -> Parts:
    """The confidence was fitted on the old language model's errors."""
    if rows:
        return with_confidence(speech, parts, rows)
    if parts.confidence:
        logger.warning(
            "The copy's scores are uncalibrated, as there are no recordings to try this language model on. "
            "`hf-slu calibrate` fits them."
        )
    return replace(parts, confidence=None)


def _export(decoder: Decoder, path: PathLike) -> None:
    if not isinstance(decoder, BeamSearch) or len(decoder.model.ngrams) > 1:
        raise SLUError(
            "a KenLM binary file, or n-grams for each of several intents, cannot become one ARPA file"
        )
    write_arpa(decoder.model.ngrams[0], path)


def _summary(decoder: Decoder) -> dict[str, Any]:
    if not isinstance(decoder, BeamSearch):
        return {}
    ngrams = decoder.model.ngrams
    return {
        "order": max(len(each.orders) for each in ngrams),
        "words": len(decoder.model.vocabulary),
        "ngrams": sum(len(each.ngrams) - 1 for each in ngrams),
        "classes": [each.token for each in decoder.model.classes],
    }
