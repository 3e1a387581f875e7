"""`train-themes`: from labelled texts or calls to a classifier's model folder."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_slu.corpora.data import Data
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, new_folder
from hf_slu.themes.methods import candidates
from hf_slu.themes.selection import best_classifier, check_themes
from hf_slu.workflows.train_themes.rows import (
    are_conversations,
    documents_of,
    labelled_groups,
    read_rows,
    recognised_text,
)
from hf_slu.workflows.train_themes.transcripts import recognise

logger = logging.getLogger(__name__)


def train_themes(
    data: Data,
    output: PathLike,
    *,
    asr: PathLike | None = None,
    themes: PathLike | None = None,
    method: str | Sequence[str] = (),
    language: str | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Train a classifier of intents or themes in `output`, and give each method's accuracy on validation.

    Args:
        data: A manifest, a folder of splits or a dataset. With `themes`, also a folder of recordings.
        asr: A recogniser, which transcribes the rows' audio so that the classifier learns its errors.
        themes: A table with a `theme` for each call's `id` or `file`.
        method: Those to compare, or "all". By default the linear ones meet the paper's.
        language: A code such as "fr", by default that of the rows. It spells digits out, and guides Whisper.
    """
    from hf_slu.cards import Scores, write_card

    asked = [method] if isinstance(method, str) else method or ()
    splits = read_rows(data, themes)
    by_conversation = are_conversations(splits[0])
    groups = [labelled_groups(rows, by_conversation) for rows in splits]
    rows = [row for split in groups for _, turns in split for row in turns]
    language = language or next((row.language for row in rows if row.language), None)
    # Recognising may take hours, so whatever can be refused is refused first.
    check_themes(Counter(theme for theme, _ in groups[0]))
    _check_audio(rows, asr)
    with_text = (row for _, turns in groups[0] for row in turns if row.text)
    candidates(asked, any((asr and row.audio) or recognised_text(row) for row in with_text))
    with new_folder(output) as folder:
        heard = recognise([row for row in rows if row.audio], asr, language, output) if asr else {}
        train, validation = (documents_of(split, heard, language) for split in groups)
        methods = candidates(asked, any(document.is_paired for document in train))
        classifier = best_classifier(methods, train, validation, seed)
        classifier = replace(classifier, language=language, by_conversation=by_conversation)
        classifier.save(folder)
        intents = list(classifier.model.intents)
        accuracy = classifier.validation.get(classifier.method)
        condition = "recognised text" if any(each.recognised for each in validation or train) else ""
        split = "validation" if validation else "cross-validation"
        scores = [] if accuracy is None else [Scores(data, split, {"intent_accuracy": accuracy}, condition)]
        write_card(folder, "train-themes", data=[data], language=language, intents=intents, scores=scores)
    return {
        "method": classifier.method,
        "documents": len(train),
        "intents": intents,
        "intent_accuracy": accuracy,
        "validation": dict(classifier.validation),
    }


def _check_audio(rows: Sequence[Utterance], asr: PathLike | None) -> None:
    recorded = [row for row in rows if row.audio]
    if asr and not recorded:
        raise SLUError(
            "--asr needs rows with `audio`; a recogniser's words may also go in a `recognised` column"
        )
    for row in recorded:
        if not (asr or row.text or recognised_text(row)):
            raise SLUError(
                f"{row.origin or row.id}: there is audio and no `text`; to hear it, give --asr MODEL"
            )
        if asr and row.audio and isinstance(row.audio.file, Path) and not row.audio.file.is_file():
            raise SLUError(f"{row.origin}: {row.audio.file}: no such file")
    if recorded and not asr and not any(map(recognised_text, recorded)):
        logger.warning("Reading the rows' `text`, not their audio. To learn from both, give --asr MODEL.")
