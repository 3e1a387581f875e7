"""The rows that `train-themes` is given, each with its theme, and the documents that they make."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from hf_slu.corpora.data import Data, load_training_data, split_names
from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.themes import THEME_COLUMNS, Theme, call_name, read_themes
from hf_slu.corpora.source import fold
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.files import PathLike, is_path
from hf_slu.text.intents import usual_spellings, warn_of_accents
from hf_slu.text.tagged import TaggedText
from hf_slu.themes.documents import Document, conversation_of, filled_cells, grouped, joined, recording_of
from hf_slu.workflows.predict.inputs import Inputs

logger = logging.getLogger(__name__)

Rows = list[Utterance]

_RECOGNISED_COLUMNS = ("recognised", "recognized")


def read_rows(data: Data, table: PathLike | None) -> tuple[Rows, Rows]:
    """Give the training and validation rows. `table` has a theme for each call, and may choose its split."""
    if table and is_path(data) and Path(data).is_dir() and not split_names(data):
        splits = list(Inputs.read([data], "train", read_text=False, channel=None).rows), list[Utterance]()
    else:
        splits = load_training_data(data, hold_out=False)
    train, validation = (list(map(_with_usual_columns, rows)) for rows in splits)
    if table:
        train, validation = _with_themes({"train": train, "validation": validation}, read_themes(Path(table)))
    return _with_one_spelling(train, validation)


def are_conversations(rows: Rows) -> bool:
    """Tell whether themes belong to whole conversations. If one has several, they are its turns' intents."""
    groups = grouped([row.extra.get("conversation") for row in rows])
    themes = {group[0]: {rows[at].intent for at in group} - {None} for group in groups if len(group) > 1}
    if mixed := [rows[first] for first, found in themes.items() if len(found) > 1]:
        logger.warning(
            "%d of %d conversations have several intents, so each row is learned alone. One starts at %s",
            len(mixed),
            len(themes),
            mixed[0].origin,
        )
    return any(themes.values()) and not mixed


def labelled_groups(rows: Rows, by_conversation: bool) -> list[tuple[str, Rows]]:
    """Give each conversation's rows, or each row alone, with the theme. One row of a call may give it."""
    groups, bare = [], []
    for positions in grouped([row.extra.get("conversation") if by_conversation else None for row in rows]):
        turns = [rows[at] for at in positions]
        if theme := next((row.intent for row in turns if row.intent), None):
            groups.append((theme, turns))
        else:
            bare += turns
    if groups:
        _report_left_out("have no theme", bare)
    return groups


def recognised_text(row: Utterance) -> TaggedText | None:
    with located(row.origin):
        written = fields.cell(row.extra, *_RECOGNISED_COLUMNS)
    return TaggedText.repair(written) if written else None


def documents_of(
    groups: Sequence[tuple[str, Rows]], heard: Mapping[int, TaggedText], language: str | None
) -> list[Document]:
    """`heard` has what the recogniser made of each row, under the row's `id()`."""
    calls = grouped([conversation_of(turns[0]) for _, turns in groups])
    call_of = {at: number for number, parts in enumerate(calls) if len(parts) > 1 for at in parts}
    documents, empty = [], []
    for at, (theme, turns) in enumerate(groups):
        true = joined((row.text for row in turns if row.text), language)
        guesses = [text for row in turns if (text := heard.get(id(row)) or recognised_text(row))]
        recognised = joined(guesses, language)
        if true.words or recognised.words:
            texts = true if true.words else None, recognised if guesses else None
            documents.append(Document(theme, *texts, call=call_of.get(at)))
        else:
            empty += turns
    _report_left_out("have no word", empty)
    return documents


def _with_usual_columns(row: Utterance) -> Utterance:
    """Read `Theme` as `intent`, and `Conversation` as `conversation`."""
    extra = {fold(name): cell for name, cell in filled_cells(row).items()}
    with located(row.origin):
        return replace(row, intent=row.intent or fields.cell(extra, *THEME_COLUMNS), extra=extra)


def _with_themes(splits: Mapping[str, Rows], themes: Mapping[str, Theme]) -> tuple[Rows, Rows]:
    name_of = _naming([row for rows in splits.values() for row in rows], themes)
    chosen: dict[str, Rows] = defaultdict(list)
    names: dict[str, object] = {}
    for split, rows in splits.items():
        for row in rows:
            name = name_of(row)
            if (theme := themes.get(stem := _stem(name))) is None:
                chosen[split].append(row)
                continue
            if names.setdefault(stem, name) != name:
                raise SLUError(f"{theme.origin}: both {names[stem]} and {name} have that name")
            extra = {**row.extra, "conversation": row.extra.get("conversation", stem)}
            chosen[theme.split or split].append(replace(row, intent=theme.label, extra=extra))
    if unused := [
        each for stem, each in themes.items() if stem not in names and each.split in (None, *splits)
    ]:
        logger.warning("%d themes are of no call in the data, such as %s", len(unused), unused[0].origin)
    for split in chosen.keys() - splits.keys():
        _report_left_out(f"are of the split {split}", chosen[split])
    return chosen["train"], chosen["validation"]


def _naming(rows: Rows, themes: Mapping[str, Theme]) -> Callable[[Utterance], object]:
    """Find what the table names: conversations, audio files or ids. Numbers could be any, so never mix."""
    namings: list[Callable[[Utterance], object]] = [
        lambda row: row.extra.get("conversation"),
        recording_of,
        lambda row: row.id,
    ]
    for name_of in namings:
        if any(_stem(name_of(row)) in themes for row in rows):
            return name_of
    origin = next(iter(themes.values())).origin
    raise SLUError(f"{origin}: no conversation, audio file or id of the data has that name, or any below it")


def _stem(name: object) -> str:
    return "" if name is None else call_name(str(name))


def _with_one_spelling(train: Rows, validation: Rows) -> tuple[Rows, Rows]:
    """`Billing` and `billing.` are one theme, under its most frequent spelling."""
    usual = usual_spellings(row.intent for row in chain(train, validation) if row.intent)
    warn_of_accents(usual.values())
    train, validation = (
        [replace(row, intent=usual[row.intent]) if row.intent else row for row in rows]
        for rows in (train, validation)
    )
    return train, validation


def _report_left_out(cause: str, rows: Sequence[Utterance]) -> None:
    if rows:
        logger.warning(
            "%d rows %s and are left out, such as %s", len(rows), cause, rows[0].origin or rows[0].id
        )
