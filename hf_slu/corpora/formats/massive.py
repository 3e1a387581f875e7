"""MASSIVE's JSON Lines, whose slots are written `[label : words]`."""

import re
from collections.abc import Iterator
from pathlib import Path

from hf_slu.corpora.formats import fields
from hf_slu.corpora.formats.spans import Span, tag_characters
from hf_slu.corpora.items import Part
from hf_slu.corpora.splits import split_name
from hf_slu.corpora.tables import read_table
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.text.tagged import TaggedText

_SLOT = re.compile(r"\[([^\[\]:]+):([^\[\]]*)\]")


def read_locale(path: Path, id_prefix: str) -> Iterator[Part]:
    for cells, origin in read_table(path, ("id", "locale", "partition", "intent", "annot_utt")):
        with located(origin):
            split = split_name(fields.required(cells, "partition"))
            utterance = Utterance(
                id=id_prefix + fields.required(cells, "id"),
                text=_tagged(fields.required(cells, "annot_utt")),
                intent=fields.cell(cells, "intent"),
                language=fields.cell(cells, "locale") or path.stem,
                origin=origin,
            )
        yield Part(split, [utterance])


def _tagged(annotated: str) -> TaggedText:
    text, *pieces = _SLOT.split(annotated)  # outside, label, inside, outside, ...
    spans = []
    for label, inside, outside in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=True):
        if not inside.strip():
            raise SLUError(f"the slot {label.strip()!r} holds no word")
        spans.append(Span(fields.label(label), len(text), len(text) + len(inside)))
        text += inside + outside
    if "[" in text or "]" in text:
        raise SLUError(f"a slot must be written [label : words]: {annotated!r:.200}")
    return tag_characters(text, spans)
