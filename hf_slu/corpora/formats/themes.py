"""The user's table of one theme for each recording, and optionally its split."""

from pathlib import Path
from typing import NamedTuple

from hf_slu.corpora.formats import fields
from hf_slu.corpora.source import audio_stem, fold
from hf_slu.corpora.splits import split_name
from hf_slu.corpora.tables import Row
from hf_slu.errors import SLUError, located
from hf_slu.files import suffix_of
from hf_slu.text.intents import essence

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
    columns = next(fields.read_columns(path, (*_NAMES, *THEME_COLUMNS, "text")), Row({}, "")).fields.keys()
    names_both = not (columns.isdisjoint(_NAMES) or columns.isdisjoint(THEME_COLUMNS))
    return names_both and columns.isdisjoint(("id", "audio", "text"))


def call_name(written: str) -> str:
    """A table may name a call with or without its folder and suffix, in any letter case."""
    return fold(audio_stem(written)).removesuffix(".trs")


def read_themes(path: Path) -> dict[str, Theme]:
    """Give the theme under each `call_name`. A theme typed in several ways takes its first spelling."""
    themes: dict[str, Theme] = {}
    spellings: dict[str, str] = {}
    for cells, origin in fields.read_columns(path, (*_NAMES, *THEME_COLUMNS, *_SPLITS)):
        with located(origin):
            name = call_name(fields.required(cells, *_NAMES))
            split = fields.cell(cells, *_SPLITS)
            if label := fields.cell(cells, *THEME_COLUMNS):
                label = spellings.setdefault(essence(label), " ".join(label.split()))
            theme = Theme(label, split and split_name(split), origin)
            if themes.setdefault(name, theme)[:2] != theme[:2]:
                raise SLUError(f"{name} has another theme or split at {themes[name].origin}")
    if not any(theme.label for theme in themes.values()):
        raise SLUError(
            f"{path}: looked for themes in a column named {' or '.join(THEME_COLUMNS)}, and found none"
        )
    return themes
