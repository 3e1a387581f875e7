"""`lm`: make a model folder's language model again, from other text or another toolkit's file, or tune it."""

import logging
import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hf_slu.corpora.data import Data, load_split, split_names
from hf_slu.corpora.domain_file import read_domain, read_values
from hf_slu.decoding.arpa import is_arpa, read_arpa, write_arpa
from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.kenlm_search import KenLMSearch, is_kenlm_binary, kenlm_vocabulary
from hf_slu.decoding.learning import DEFAULT_ORDER, imported_model
from hf_slu.decoding.search import BeamSearch
from hf_slu.errors import SLUError, located, nearest
from hf_slu.files import PathLike, new_folder
from hf_slu.inference.parts import Parts
from hf_slu.model.loading import SpeechModel
from hf_slu.text.domain import BUILT_IN_SLOTS, SlotValues
from hf_slu.text.spoken import Spoken
from hf_slu.workflows.fitting import choose_decoder, searches, trained_candidates
from hf_slu.workflows.lessons import Lesson, check_spelling
from hf_slu.workflows.sentences import file_of, is_domain, read_sentences

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Estimation:
    order: int = DEFAULT_ORDER
    prune: Sequence[int] = ()
    numbers: bool | None = None
    classes: Mapping[str, PathLike] | None = None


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
        validation: Recordings on which to tune the settings. By default, a source folder's validation split.
        prune: Drop the bigrams, trigrams and so on that were seen this many times or fewer.
        numbers: Whether numbers are a class. By default they are, unless validation does better without.
        classes: For a label, a file of all its values, or a built-in slot such as "digits".
        settings: Weights and beam sizes that tuning must leave as given.
        export: Also write the n-grams to this ARPA file.
    """
    sources = list(sources) if isinstance(sources, list | tuple) else [sources]
    estimation = _Estimation(order, tuple(prune), numbers, classes or None)
    is_changed = bool(sources or validation is not None or settings)
    if is_changed and output is None and not Path(model).is_dir():
        raise SLUError(f"{model} is no folder on this machine; name a new one with --output")
    if export and any(path and path.resolve() == Path(export).resolve() for path in map(file_of, sources)):
        raise SLUError(f"{export} is a source; export to another file")
    if validation is None:
        validation = next(filter(_has_validation_split, sources), None)
        rows = [row for row in load_split(validation, "validation") if row.audio] if validation else []
    else:
        rows = load_split(validation, "validation")

    with new_folder(output) if output else nullcontext(Path(model)) as folder:
        speech = SpeechModel.load(model)
        folders = dict(speech.network.part_folders)
        try:
            parts = Parts.load(folders, speech.tokenizer, speech.network.config)
        except SLUError:
            if not sources or not folders.pop("language_model", None):
                raise
            parts = Parts.load(
                folders, speech.tokenizer, speech.network.config
            )  # It is being replaced anyway.
        parts, candidates = _candidates(speech, parts, sources, estimation)
        decoder = choose_decoder(speech, candidates, rows, settings)
        if export:
            _export(decoder, export)
        if output:
            speech.save(folder)
            if (card := Path(model, "README.md")).is_file():
                (folder / card.name).write_bytes(card.read_bytes())
        if output or is_changed:
            replace(parts, language_model=decoder).save(folder, speech.network.config)
    return _summary(decoder) | {"tuned": bool(rows)} | decoder.settings


def _candidates(
    speech: SpeechModel, parts: Parts, sources: Sequence[Data], estimation: _Estimation
) -> tuple[Parts, list[Decoder]]:
    """Give the decoders to choose among. They start from the settings of the present one."""
    present, tokenizer = parts.language_model, speech.tokenizer
    ready_made = [path for path in map(file_of, sources) if path and (is_kenlm_binary(path) or is_arpa(path))]
    if (ready_made or any(map(is_domain, sources))) and len(sources) > 1:
        raise SLUError("a domain, ARPA or KenLM file cannot be mixed with other sources")
    if (ready_made or not sources) and estimation != _Estimation():
        raise SLUError(
            "order, pruning, numbers and classes apply only to a language model that is made from text"
        )
    if not sources:
        if present is None:
            raise SLUError("the model has no language model yet; give text to make one from")
        return parts, [present]
    if ready_made and is_kenlm_binary(path := ready_made[0]):
        with located(path):
            check_spelling(kenlm_vocabulary(path), tokenizer)
        if isinstance(present, BeamSearch) and set(present.labels) - set(tokenizer.labels):
            raise SLUError(
                "this model's markers come from its language model, which a KenLM binary file cannot do"
            )
        return parts, [KenLMSearch(path, tokenizer, speech.network.config.max_depth)]

    old = present.model if isinstance(present, BeamSearch) else None
    if ready_made:
        ngrams = read_arpa(ready_made[0])
        with located(ready_made[0]):
            check_spelling(ngrams.vocabulary, tokenizer)
            models = [imported_model(ngrams, old, tokenizer.labels, parts.values.language)]
    else:
        lesson = _lesson(speech, parts, sources, estimation.classes or {})
        is_adapted = (old and old.topic_threshold is not None) or (
            lesson.material.nestings and not tokenizer.labels
        )
        if is_adapted:
            models = [lesson.material.adapted_model(estimation.order, estimation.prune)]
        else:
            models = trained_candidates(lesson, estimation.order, estimation.prune, estimation.numbers)
        values = replace(parts.values.updated(lesson.values.values), language=lesson.values.language)
        parts = Parts(
            values, None, (lesson.intents() if is_adapted or not parts.intents else None) or parts.intents
        )
    if old and (old.topic_threshold is None) == (models[0].topic_threshold is None):
        kept = {name: value for name, value in old.settings.items() if name != "unknown_penalty"}
        models = [
            replace(
                each, nestings=each.nestings | old.nestings if tokenizer.labels else each.nestings
            ).with_settings(kept)
            for each in models
        ]
    return parts, searches(speech, models)


def _lesson(
    speech: SpeechModel, parts: Parts, sources: Sequence[Data], classes: Mapping[str, PathLike]
) -> Lesson:
    tokenizer, transform = speech.tokenizer, speech.network.config.transform
    if is_domain(sources[0]):
        if classes:
            raise SLUError("a domain file lists its own classes, under `slots`")
        lesson = Lesson.of_domain(read_domain(sources[0], tokenizer.language, tokenizer.alphabet), transform)
    else:
        rows = [row for source in sources for row in read_sentences(source)]
        labels = (
            {concept.label for row in rows if row.text for concept in transform(row.text).concepts}
            if classes
            else set()
        )
        for label in classes.keys() - labels:
            raise SLUError(
                f"the text has no <{label}> for that class to fill; {nearest(label, sorted(labels))}"
            )
        spoken = Spoken(tokenizer.language or parts.values.language, tokenizer.alphabet)
        listed = {
            label: SlotValues.built_in(str(given), spoken)
            if given in BUILT_IN_SLOTS
            else read_values(given, spoken)
            for label, given in classes.items()
        }
        lesson = Lesson.of_rows(rows, tokenizer, transform, listed)
    if tokenizer.labels and (new := {label for _, label in lesson.material.nestings} - set(tokenizer.labels)):
        logger.warning("The network never learned %s; the language model alone will mark them.", sorted(new))
    return lesson


def _has_validation_split(source: Data) -> bool:
    if isinstance(source, str | os.PathLike):
        return Path(source).is_dir() and "validation" in split_names(source)
    return isinstance(source, Mapping) and "validation" in source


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
