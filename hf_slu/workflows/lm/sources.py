"""What `lm` makes of each kind of source: text, a domain, an ARPA file or a KenLM binary file."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from hf_slu.corpora.data import Data
from hf_slu.corpora.domain_file import read_domain
from hf_slu.corpora.sentences import is_domain, read_sentences
from hf_slu.corpora.value_lists import read_values
from hf_slu.decoding.arpa import is_arpa, read_arpa
from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.kenlm_search import KenLMSearch, is_kenlm_binary, kenlm_vocabulary
from hf_slu.decoding.language_model import LanguageModel
from hf_slu.decoding.learning import DEFAULT_ORDER, imported_model
from hf_slu.decoding.search import BeamSearch
from hf_slu.errors import SLUError, located, nearest
from hf_slu.files import PathLike, file_of
from hf_slu.inference.parts import Parts
from hf_slu.model.loading import SpeechModel
from hf_slu.text.domain import BUILT_IN_SLOTS, SlotValues
from hf_slu.text.spoken import Spoken
from hf_slu.workflows.fitting.decoder import searches, trained_candidates
from hf_slu.workflows.fitting.lessons import Lesson, check_spelling

logger = logging.getLogger(__name__)

_MOST_WORDS_TRIED_TWICE = 2_000_000
_SETTINGS_OF_THE_TEXT = {"unknown_penalty", "topic_vague"}


@dataclass(frozen=True)
class Estimation:
    order: int = DEFAULT_ORDER
    prune: Sequence[int] = ()
    numbers: bool | None = None
    classes: Mapping[str, PathLike] = field(default_factory=dict)


def decoders_from(
    sources: Sequence[Data], estimation: Estimation, speech: SpeechModel, parts: Parts
) -> tuple[Parts, list[Decoder]]:
    """Give the model's other parts with what the sources add to them, and the decoders to choose among."""
    ready_made = [path for path in map(file_of, sources) if path and (is_kenlm_binary(path) or is_arpa(path))]
    if (ready_made or any(map(is_domain, sources))) and len(sources) > 1:
        raise SLUError("a domain, ARPA or KenLM file cannot be mixed with other sources")
    if (ready_made or not sources) and estimation != Estimation():
        raise SLUError("order, pruning, numbers and classes are for a language model that is made from text")
    if not sources:
        if parts.language_model is None:
            raise SLUError("the model has no language model yet; give text to make one from")
        return parts, [parts.language_model]

    old = parts.language_model.model if isinstance(parts.language_model, BeamSearch) else None
    if not ready_made:
        parts, models = _from_text(sources, estimation, speech, parts, old)
    elif is_kenlm_binary(ready_made[0]):
        return parts, [_from_binary(ready_made[0], speech, old)]
    else:
        ngrams = read_arpa(ready_made[0])
        with located(ready_made[0]):
            check_spelling(ngrams.vocabulary, speech.tokenizer)
            models = [imported_model(ngrams, old, speech.tokenizer.labels, parts.values.language)]
    return parts, searches(speech, [_inheriting(model, old, speech) if old else model for model in models])


def _from_binary(path: Path, speech: SpeechModel, old: LanguageModel | None) -> Decoder:
    if old and old.labels - set(speech.tokenizer.labels):
        raise SLUError(
            "this model's markers come from its language model; a KenLM binary file cannot do that"
        )
    words = kenlm_vocabulary(path)
    with located(path):
        check_spelling(words, speech.tokenizer)
    return KenLMSearch(path, speech.tokenizer, speech.network.config.max_depth)


def _from_text(
    sources: Sequence[Data],
    estimation: Estimation,
    speech: SpeechModel,
    parts: Parts,
    old: LanguageModel | None,
) -> tuple[Parts, list[LanguageModel]]:
    tokenizer, order, prune = speech.tokenizer, estimation.order, estimation.prune
    lesson = _lesson(sources, estimation.classes, speech, parts.values.language)
    if tokenizer.labels and (new := {label for _, label in lesson.material.nestings} - set(tokenizer.labels)):
        logger.warning("The network never learned %s; the language model alone will mark them.", sorted(new))
    values = replace(
        parts.values.updated(lesson.values.values), language=lesson.values.language or parts.values.language
    )
    if (old and old.topic) or (lesson.material.nestings and not tokenizer.labels):
        adapted = lesson.material.adapted_model(tokenizer.has_subwords, order, prune)
        return Parts(values, intents=lesson.intents() or parts.intents), [adapted]
    numbers = estimation.numbers
    sentences = lesson.material.sentences.values()
    if (
        numbers is None
        and lesson.values.language
        and sum(map(len, chain(*sentences))) > _MOST_WORDS_TRIED_TWICE
    ):
        numbers = True  # A model without the class, to compare with, would double the time and the memory.
    models = trained_candidates(lesson, order, prune, numbers)
    return Parts(values, intents=parts.intents or lesson.intents()), models


def _lesson(
    sources: Sequence[Data], classes: Mapping[str, PathLike], speech: SpeechModel, language: str | None
) -> Lesson:
    tokenizer = speech.tokenizer
    transform = speech.network.config.transform
    spoken = Spoken(tokenizer.language or language, tokenizer.alphabet)
    if is_domain(sources[0]):
        if classes:
            raise SLUError("a domain file lists its own classes, under `slots`")
        return Lesson.of_domain(read_domain(sources[0], spoken.language, spoken.alphabet), transform)
    rows = [row for source in sources for row in read_sentences(source)]
    labels = {
        concept.label for row in rows if classes and row.text for concept in transform(row.text).concepts
    }
    for label in classes.keys() - labels:
        raise SLUError(f"the text has no <{label}> for that class to fill; {nearest(label, sorted(labels))}")
    listed = {
        label: SlotValues.built_in(str(given), spoken)
        if given in BUILT_IN_SLOTS
        else read_values(given, label, spoken)
        for label, given in classes.items()
    }
    return Lesson.of_rows(rows, tokenizer, transform, listed)


def _inheriting(model: LanguageModel, old: LanguageModel, speech: SpeechModel) -> LanguageModel:
    """The network keeps the nestings that it was trained on, and a like model its tuned settings."""
    if speech.tokenizer.labels:
        model = replace(model, nestings=model.nestings | old.nestings)
    if (old.topic is None, old.is_open) != (model.topic is None, model.is_open):
        return model
    renewed = _SETTINGS_OF_THE_TEXT - old.set_by_user
    kept = {name: value for name, value in old.settings.items() if name not in renewed}
    return replace(model, set_by_user=old.set_by_user).with_settings(kept)
