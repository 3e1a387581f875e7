"""SLURP's gold sentences."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.spans import Span, plain_word, tag
from hf_slu.corpora.tables import Row, read_table
from hf_slu.errors import SLUError, located
from hf_slu.text.tagged import TaggedText


class GoldSentence(NamedTuple):
    """`text` holds the lower-cased tokens, so that a concept's words are the scorer's filler."""

    id: str
    text: TaggedText
    intent: str
    recordings: tuple[str, ...]
    origin: str


def read_gold(path: Path) -> Iterator[GoldSentence]:
    for cells, origin in _rows(path):
        with located(origin):
            try:
                text, recordings = _tagged(cells), tuple(each["file"] + "" for each in cells["recordings"])
            except (KeyError, TypeError, ValueError, AttributeError) as error:
                raise SLUError(
                    f"not a gold line of SLURP, with tokens, entities and recordings: {error}"
                ) from None
            intent = f"{fields.required(cells, 'scenario')}_{fields.required(cells, 'action')}"
            name = fields.required(cells, "slurp_id")
        yield GoldSentence(name, text, intent, recordings, origin)


def _tagged(cells: dict[str, Any]) -> TaggedText:
    words = [plain_word(token["surface"].lower()) for token in cells["tokens"]]
    spans = [Span(fields.label(e["type"]), min(e["span"]), max(e["span"]) + 1) for e in cells["entities"]]
    if any(span.start < 0 or span.stop > len(words) for span in spans):
        raise SLUError("an entity's span is outside the tokens")
    return tag(words, spans).reword(word.split() for word in words)


def _rows(path: Path) -> Iterable[Row]:
    if path.suffix != ".gz":
        return read_table(path, ())
    try:
        lines = gzip.decompress(path.read_bytes()).splitlines()
        return [Row(json.loads(line), f"{path}, row {n}") for n, line in enumerate(lines, 1) if line.strip()]
    except (OSError, EOFError, ValueError, zlib.error):
        raise SLUError(f"{path}: not compressed JSON Lines") from None
