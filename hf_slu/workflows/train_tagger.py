"""`train-tagger`: from tagged text to a tagger's model folder."""

import logging
from collections.abc import Sequence
from typing import Any, get_args

from hf_slu.cards import Scores, write_card
from hf_slu.cascade.tagger_model import Method, TaggerModel
from hf_slu.cascade.text_models import typed, understand
from hf_slu.corpora.data import Data, cut_validation, load_training_data
from hf_slu.corpora.sentences import read_sentences
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, check_choice, located
from hf_slu.files import PathLike, file_of, new_folder
from hf_slu.tagger.labellers import CRFLabeller
from hf_slu.tagger.levels import Scheme
from hf_slu.tagger.sentences import Reading
from hf_slu.tagger.syntax import FIELDS, syntax_of
from hf_slu.tagger.tagger import Annotated, Tagger
from hf_slu.text.intents import warn_of_accents
from hf_slu.text.number_grammar import number_language
from hf_slu.text.tagged import TaggedText
from hf_slu.text.values import ValueTable
from hf_slu.themes.linear import IntentClassifier
from hf_slu.workflows.score import score

logger = logging.getLogger(__name__)

_FIGURES = ("precision", "recall", "f1", "cer", "u_cver", "intent_accuracy")
# With fewer rows, every one is worth more as an example than as a noisy measure.
_FEWEST_ROWS_TO_HOLD_OUT = 200


def train_tagger(
    data: Data,
    output: PathLike,
    *,
    method: Method | None = None,
    encoder: PathLike | None = None,
    vectors: PathLike | None = None,
    fine_tune: bool = False,
    nesting: Scheme = "three-level",
    language: str | None = None,
    epochs: int | None = None,
) -> dict[str, Any]:
    """Train a tagger in `output`, and give its labels and its scores on validation.

    Args:
        data: A manifest, a folder of splits, a dataset, or a text file with one tagged sentence a line.
        method: "crf", or "network", which `encoder` and `vectors` imply.
        encoder: A Transformers text encoder, as the network's representation of words.
        vectors: A text file of pretrained word vectors, for the same.
        fine_tune: Train the encoder too. Otherwise it reads each sentence once, which suits a CPU.
        nesting: "concatenated" is one level, whose labels join those of all the concepts over a word.
        language: A code such as "fr", by default that of the rows. It spells digits out, and guides Whisper.
        epochs: Passes over the data.
    """
    method = method or ("network" if encoder or vectors else "crf")
    _check_options(method, nesting, encoder, vectors, fine_tune, epochs)
    train, validation = _splits(data, hold_out=method == "network")  # The CRF chooses nothing on it.
    language = language or next((row.language for row in train if row.language), None)
    numbers = number_language(language, (word.lower() for row in train for word in _text(row).words))
    examples, held_out = ([_annotated(row, numbers) for row in rows] for rows in (train, validation))
    labels = sorted({concept.label for _, text in examples for concept in text.concepts})
    if not labels:
        raise SLUError("the training text has no concept; tag some words, as in `to <city> Lyon </city>`")
    with new_folder(output) as folder:
        if method == "crf":
            tagger = Tagger.fit(examples, [], nesting, lambda rows, _: CRFLabeller.fit(rows, epochs))
            pretrained: dict[str, Any] = {}
        else:
            from hf_slu.tagger.training import fit_networks

            tagger, pretrained = fit_networks(
                examples, held_out, nesting, encoder, vectors, fine_tune, epochs
            )
        with_intent = [
            (row.intent, text) for row, (_, text) in zip(train, examples, strict=True) if row.intent
        ]
        warn_of_accents(intent for intent, _ in with_intent)
        intents = IntentClassifier.fit(with_intent) if with_intent else None
        syntax = [name for name in FIELDS if any(name in sentence.columns for sentence, _ in examples)]
        values = ValueTable.fit((text for _, text in examples), numbers)
        model = TaggerModel(tagger, method, language, syntax, values, intents, pretrained)
        model.save(folder)
        figures = _figures(model, validation)
        names = {"labels": labels, "intents": list(intents.intents) if intents else []}
        scores = [Scores(data, "validation", figures)] if validation else []
        write_card(
            folder, "train-tagger", base_model=encoder, data=[data], language=language, scores=scores, **names
        )
    return {"method": method, "levels": [*tagger.levels], "sentences": len(train), **names, **figures}


def _check_options(
    method: str, nesting: str, encoder: object, vectors: object, fine_tune: bool, epochs: int | None
) -> None:
    check_choice("method", method, get_args(Method))
    check_choice("nesting", nesting, get_args(Scheme))
    if encoder and vectors:
        raise SLUError("give an encoder or vectors, not both")
    if method == "crf" and (encoder or vectors):
        raise SLUError("an encoder or vectors go with the method network, not crf")
    if fine_tune and not encoder:
        raise SLUError("there is nothing to fine-tune without an encoder")
    if epochs is not None and epochs < 1:
        raise SLUError(f"epochs must be at least 1, not {epochs}")


def _splits(data: Data, hold_out: bool) -> tuple[list[Utterance], list[Utterance]]:
    """Rows are held out only from a large split, and never a label's or an intent's only examples."""
    train, validation = (
        (read_sentences(data), []) if file_of(data) else load_training_data(data, hold_out=False)
    )
    if validation or not hold_out or len(train) < _FEWEST_ROWS_TO_HOLD_OUT:
        return train, validation
    train, validation = cut_validation(train)
    known = {name for row in train for name in _classes(row)}
    return (
        train + [row for row in validation if not _classes(row) <= known],
        [row for row in validation if _classes(row) <= known],
    )


def _classes(row: Utterance) -> set[str | None]:
    return {row.intent, *(f"<{concept.label}>" for concept in _text(row).concepts)}


def _text(row: Utterance) -> TaggedText:
    if row.text is None:
        raise SLUError(f"{row.origin}: a tagger needs `text` in every row")
    return row.text


def _annotated(row: Utterance, language: str | None) -> Annotated:
    text = _text(row)
    with located(row.origin):
        reading = Reading.of(text.words, language, syntax_of(row.extra, text.words))
    spoken = reading.over_tokens(text)
    if len(spoken.concepts) < len(text.concepts):
        logger.warning("%s: a concept that holds only punctuation is not learned.", row.origin)
    return reading.sentence, spoken


def _figures(model: TaggerModel, rows: Sequence[Utterance]) -> dict[str, float | None]:
    if not rows:
        return dict.fromkeys(_FIGURES)
    results: Any = list(understand(model, rows, (typed(row, model.syntax) for row in rows), is_heard=False))
    scores = score([{"text": str(row.text), "intent": row.intent} for row in rows], results)
    return {name: scores[name] for name in _FIGURES}
