"""The user's table of one theme for each recording, and optionally its split."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from hf_slu.corpora.formats import fields
from hf_slu.corpora.source import audio_stem, fold
from hf_slu.corpora.splits import split_name
from hf_slu.errors import SLUError, located
from hf_slu.files import suffix_of
from hf_slu.text.intents import usual_spellings

_NAMES = ("id", "conversation", "call", "file", "filename", "file_name", "fichier", "audio")
THEME_COLUMNS = ("theme", "thème", "intent", "topic", "label")
_SPLITS = ("split", "partition")


class Theme(NamedTuple):
    label: str | None
    split: str | None
    origin: str


def is_theme_sheet(path: Path) -> bool:
    """Tell a table that names only calls and their themes from a manifest."""
    if suffix_of(path) not in (".csv", ".tsv"):
        return False
    rows = fields.read_columns(path, (*_NAMES, *THEME_COLUMNS, "text"))
    columns = {name for row in islice(rows, 100) for name in row.fields}  # A row may lack its last cells.
    names_both = not (columns.isdisjoint(_NAMES) or columns.isdisjoint(THEME_COLUMNS))
    return names_both and columns.isdisjoint(("id", "audio", "text"))


def call_name(written: str) -> str:
    """A table may name a call with or without its folder and suffix, in any letter case."""
    return fold(audio_stem(written)).removesuffix(".trs")


def read_themes(path: Path) -> dict[str, Theme]:
    """Give the theme under each `call_name`, in its most frequent spelling."""
    themes: dict[str, Theme] = {}
    written = list(_written_themes(path))
    usual = usual_spellings(theme.label for _, theme in written if theme.label)
    for name, theme in written:
        theme = theme._replace(label=theme.label and usual[theme.label])
        if themes.setdefault(name, theme)[:2] != theme[:2]:
            raise SLUError(f"{theme.origin}: {name} has another theme or split at {themes[name].origin}")
    if not any(theme.label for theme in themes.values()):
        raise SLUError(
            f"{path}: looked for themes in a column named {' or '.join(THEME_COLUMNS)}, and found none"
        )
    return themes


def _written_themes(path: Path) -> Iterator[tuple[str, Theme]]:
    for cells, origin in fields.read_columns(path, (*_NAMES, *THEME_COLUMNS, *_SPLITS)):
        with located(origin):
            name = call_name(fields.required(cells, *_NAMES))
            label = fields.cell(cells, *THEME_COLUMNS)
            split = fields.cell(cells, *_SPLITS)
            theme = Theme(label and " ".join(label.split()), split and split_name(split), origin)
        yield name, theme
