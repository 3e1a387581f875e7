"""What the classifier learns from: an utterance or a whole conversation, as said and as recognised."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from hf_slu.corpora.utterance import Utterance
from hf_slu.text.normalization import normalize
from hf_slu.text.tagged import TaggedText


@dataclass(frozen=True, slots=True)
class Document:
    """It has one of the two texts, or both, normalised. The parts of one call share a `call`."""

    theme: str
    true: TaggedText | None = None
    recognised: TaggedText | None = None
    call: int | None = None

    @property
    def text(self) -> TaggedText:
        """The one that is most like what the classifier will be given."""
        return self.recognised or self.true or TaggedText()

    @property
    def is_paired(self) -> bool:
        return self.true is not None and self.recognised is not None


def every_text(documents: Iterable[Document]) -> list[tuple[str, TaggedText]]:
    """Give the true texts and the recognised ones, each with its theme."""
    return [(each.theme, text) for each in documents for text in (each.true, each.recognised) if text]


def joined(turns: Iterable[TaggedText], language: str | None) -> TaggedText:
    """Give the normalised words of one or more turns, with no tags."""
    return TaggedText(tuple(chain.from_iterable(normalize(turn, language).words for turn in turns)))


def filled_cells(row: Utterance) -> dict[str, Any]:
    """Give the row's other columns under lower-case names. pandas writes NaN for an empty cell."""
    return {
        name.casefold(): cell
        for name, cell in row.extra.items()
        if not (cell is None or (isinstance(cell, str | float) and (cell == "" or cell != cell)))
    }


def recording_of(row: Utterance) -> Path | None:
    return row.audio.file if row.audio and isinstance(row.audio.file, Path) else None


def conversation_of(row: Utterance) -> object:
    """Give what the row says of its conversation, or else the recording that it is a part of."""
    return filled_cells(row).get("conversation", recording_of(row))


def grouped(conversations: Sequence[object]) -> list[list[int]]:
    """Give the positions of each conversation's rows. A row that names none stands alone."""
    groups: dict[Hashable, list[int]] = {}
    for position, conversation in enumerate(conversations):
        name = "" if conversation is None else str(conversation).strip()
        groups.setdefault(name or position, []).append(position)
    return list(groups.values())
