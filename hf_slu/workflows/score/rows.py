"""The rows that `score` is given, read and put in pairs."""

import logging
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from hf_slu.corpora.data import Data, load_split
from hf_slu.corpora.formats.themes import call_name, is_theme_sheet, read_themes
from hf_slu.corpora.nist import read_trn
from hf_slu.corpora.records import to_utterances
from hf_slu.corpora.splits import usual_name
from hf_slu.corpora.tables import Row
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.files import PathLike, file_of, is_path, suffix_of

Scorable: TypeAlias = "Data | Sequence[str | Mapping[str, Any]]"

logger = logging.getLogger(__name__)


class Rows(NamedTuple):
    """Rows that are not `named` by ids of their own pair in order. `elsewhere` are of other splits."""

    utterances: list[Utterance]
    named: bool = True
    elsewhere: frozenset[str] = frozenset()


def read_rows(source: Scorable, split: str, hypotheses: bool = False, read_audio: bool = False) -> Rows:
    if isinstance(source, list | tuple):
        side = "hypothesis" if hypotheses else "reference"
        rows = [Row(_fields(item, f"{side} {n}"), f"{side} {n}") for n, item in enumerate(source, 1)]
        named = all(row.fields.get("id") is not None for row in rows)
        return Rows(
            to_utterances(rows, Path(), hypotheses=hypotheses, read_audio=read_audio), named and bool(rows)
        )
    if suffix_of(source) == ".trn":
        rows = [
            Row({"id": s.id, "text": s.text, "speaker": s.speaker}, s.origin)
            for s in read_trn(path_of(source))
        ]
        return Rows(to_utterances(rows, Path(), hypotheses=hypotheses))
    if not hypotheses and (path := file_of(source)) and is_theme_sheet(path):
        return _calls(path, usual_name(split))
    return Rows(load_split(source, split, hypotheses=hypotheses, read_audio=read_audio))


def pair_rows(references: Rows, hypotheses: Rows) -> Sequence[Utterance | None]:
    """Give each reference's prediction, or `None` if it has none."""
    if not (references.named and hypotheses.named):
        if len(references.utterances) != len(hypotheses.utterances):
            raise SLUError(
                f"there are {len(references.utterances)} references but {len(hypotheses.utterances)} "
                "hypotheses; without ids they pair in order"
            )
        return hypotheses.utterances
    key = _naming(references, hypotheses)
    unpaired: dict[str, Utterance] = {}
    for row in hypotheses.utterances:
        if (first := unpaired.setdefault(key(row.id), row)) is not row:
            raise SLUError(f"{row.origin}: the reference cannot tell {row.id!r} from {first.id!r}")
    paired = [unpaired.pop(key(reference.id), None) for reference in references.utterances]
    for unknown in (row for name, row in unpaired.items() if name not in references.elsewhere):
        known = f", whose ids are like {references.utterances[0].id!r}" if references.utterances else ""
        raise SLUError(f"{unknown.origin}: id {unknown.id!r} is not in the reference{known}")
    return paired


def count_and_warn(ids: Iterable[str], what: str) -> int:
    """Say how many rows are in some state, and which is the first. Give that number."""
    if names := list(ids):
        logger.warning("%s: %d, such as %r.", what, len(names), names[0])
    return len(names)


def path_of(source: Scorable) -> PathLike:
    if not is_path(source):
        raise SLUError(f"this format is read from a file, not from a {type(source).__name__}")
    return source


def _calls(sheet: Path, split: str) -> Rows:
    themes = read_themes(sheet)
    calls = [
        Utterance(name, intent=theme.label, origin=theme.origin)
        for name, theme in themes.items()
        if theme.split in (None, split)
    ]
    if not calls:
        raise SLUError(f"{sheet} has no call in the split {split}")
    return Rows(calls, elsewhere=frozenset(themes) - {call.id for call in calls})


def _naming(references: Rows, hypotheses: Rows) -> Callable[[str], str]:
    """A table of themes may name a call without its folder and suffix, where it gives no folder."""
    if any(row.text is not None or re.search(r"[/\\]", row.id) for row in references.utterances):
        return str
    ids = {row.id for row in references.utterances}
    is_exact = all(row.id in ids for row in hypotheses.utterances)
    return str if is_exact or len(set(map(call_name, ids))) < len(ids) else call_name


def _fields(item: object, origin: str) -> dict[str, Any]:
    if isinstance(item, str):
        return {"text": item}
    if isinstance(item, Mapping):
        return {**item}
    raise SLUError(f"{origin}: must be tagged text, or a dictionary with `text`, not {item!r:.60}")
