"""The user's table of one theme for each recording, and optionally its split."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

from hf_slu.corpora.formats import fields
from hf_slu.corpora.source import audio_stem, fold
from hf_slu.corpora.splits import split_name
from hf_slu.errors import SLUError, located

_NAMES = ("id", "conversation", "call", "file", "filename", "file_name", "fichier", "audio")
THEME_COLUMNS = ("theme", "thème", "intent", "topic", "label")
_SPLITS = ("split", "partition")


class Theme(NamedTuple):
    label: str | None
    split: str | None
    origin: str


def read_themes(path: Path) -> dict[str, Theme]:
    """Give the theme under each folded stem. A theme typed in several ways takes its first spelling."""
    themes: dict[str, Theme] = {}
    spellings: dict[str, str] = {}
    for cells, origin in fields.read_columns(path, (*_NAMES, *THEME_COLUMNS, *_SPLITS)):
        with located(origin):
            name = fold(audio_stem(fields.required(cells, *_NAMES))).removesuffix(".trs")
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


def essence(label: str) -> str:
    """Give what the spellings of one theme have in common."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
