"""The user's table of one theme for each recording, and optionally its split."""

from pathlib import Path
from typing import NamedTuple

from hf_slu.corpora.formats import fields
from hf_slu.corpora.source import audio_stem, fold
from hf_slu.corpora.splits import split_name
from hf_slu.corpora.tables import read_table
from hf_slu.errors import SLUError, located

_NAMES = ("id", "conversation", "call", "file", "filename", "file_name", "fichier", "audio")
_THEMES = ("theme", "thème", "intent", "topic", "label")
_SPLITS = ("split", "partition")


class Theme(NamedTuple):
    label: str | None
    split: str | None
    origin: str


def read_themes(path: Path) -> dict[str, Theme]:
    """Give the theme under each recording's folded stem."""
    themes: dict[str, Theme] = {}
    for cells, origin in read_table(path, (*_NAMES, *_THEMES, *_SPLITS)):
        with located(origin):
            name = fold(audio_stem(fields.required(cells, *_NAMES))).removesuffix(".trs")
            split = fields.cell(cells, *_SPLITS)
            theme = Theme(fields.cell(cells, *_THEMES), split and split_name(split), origin)
            if themes.setdefault(name, theme)[:2] != theme[:2]:
                raise SLUError(f"{name} has another theme or split at {themes[name].origin}")
    if not any(theme.label for theme in themes.values()):
        raise SLUError(f"{path}: looked for themes in a column named {' or '.join(_THEMES)}, and found none")
    return themes
