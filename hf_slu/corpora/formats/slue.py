"""SLUE-VoxPopuli's TSV files, whose entities are character ranges."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.spans import Span, tag_characters
from hf_slu.corpora.text_files import read_text
from hf_slu.errors import SLUError, located
from hf_slu.text.tagged import TaggedText

_TEXT, _ENTITIES = "normalized_text", "normalized_ner"
_COLUMNS = ("id", "speaker_id", _TEXT, _ENTITIES)
_MAX_CELL_LENGTH = 100_000
_POSSESSIVE = re.compile(r"(?<=\w)(?=['’]s\b)")
# In the distribution a quotation mark is plain text, but a spreadsheet that saves it again quotes cells.
_QUOTED_CELL = re.compile(r'"id"|"\[\[', re.IGNORECASE)


class SlueRow(NamedTuple):
    id: str
    text: TaggedText | None
    speaker: str | None
    origin: str


def read_slue_table(path: Path, blind: bool) -> Iterator[SlueRow]:
    """The blind test gets no text: words with no tags would claim that it has no entities."""
    rows = list(fields.read_columns(path, _COLUMNS, quoted=bool(_QUOTED_CELL.search(read_text(path)))))
    for column in () if blind else (_TEXT, _ENTITIES):
        if rows and not any(column in cells for cells, _ in rows):
            raise SLUError(f"{path}: looked for a column named {column}, and found none")
    for cells, origin in rows:
        with located(origin):
            name = fields.required(cells, "id")
            text = None if blind else _tagged(fields.cell(cells, _TEXT) or "", fields.cell(cells, _ENTITIES))
        yield SlueRow(name, text, fields.cell(cells, "speaker_id"), origin)


def _tagged(text: str, entities: str | None) -> TaggedText:
    try:
        listed = ast.literal_eval((entities or "None")[:_MAX_CELL_LENGTH]) or []
        spans = [
            Span(fields.label(label), int(start), int(start + length)) for label, start, length in listed
        ]
    except (ValueError, SyntaxError, TypeError, AttributeError, OverflowError, MemoryError, RecursionError):
        raise SLUError(
            f"{_ENTITIES} must list [label, first character, length], not {entities!r:.80}"
        ) from None
    for span in spans:
        if not (0 <= span.start < span.stop <= len(text) and text[span.start : span.stop].strip()):
            raise SLUError(
                f"{span.label}, characters {span.start} to {span.stop}, covers no part of the text"
            )
    tagged = tag_characters(text, spans)
    return tagged.reword(_POSSESSIVE.split(word) for word in tagged.words)  # As SLUE's toolkit does.
