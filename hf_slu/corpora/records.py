"""A manifest's fields, checked and turned into utterances, whichever file or dataset they come from."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.tables import Row, read_number
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.memory import collector_paused
from hf_slu.text.tagged import TaggedText

COLUMNS = (
    *("id", "audio", "start", "end", "channel", "text", "concepts"),
    *("intent", "theme", "speaker", "language"),
)

_CHANNEL_NAMES = {"left": 0, "l": 0, "right": 1, "r": 1}
_SURROGATE = re.compile("[\ud800-\udfff]")


def to_utterances(
    rows: Iterable[Row],
    folder: Path,
    *,
    hypotheses: bool = False,
    read_text: bool = True,
    read_audio: bool = True,
) -> list[Utterance]:
    """Check each row, and that ids are unique. Audio paths are relative to `folder`."""
    utterances: list[Utterance] = []
    named_by_audio: list[int] = []
    with collector_paused():
        for fields, origin in rows:
            try:
                name = _name(fields.pop("id", None), "id")
                if name is None and (name := _audio_name(fields.get("audio"))):
                    named_by_audio.append(len(utterances))
                elif not read_audio:
                    fields.pop("audio", None)
                name = name or str(len(utterances) + 1)
                utterances.append(_utterance(name, fields, origin, folder, hypotheses, read_text))
            except SLUError as error:
                raise SLUError(f"{origin}: {error}") from None
    uses = Counter(utterances[index].id for index in named_by_audio)
    for index in named_by_audio:
        if uses[utterances[index].id] > 1:
            utterances[index] = _named_by_part(utterances[index])
    _refuse_duplicates(utterances)
    return utterances


def audio_source(cell: Any, folder: Path = Path()) -> AudioSource:
    """Take a path, or a `datasets` audio cell: `{"bytes": ..., "path": ...}`, in which bytes come first."""
    if isinstance(cell, str):
        return AudioSource(_audio_path(cell, folder))
    if isinstance(cell, Mapping) and isinstance(cell.get("path") or "", str):
        if isinstance(cell.get("bytes"), bytes) or callable(cell.get("bytes")):
            return AudioSource(cell["bytes"])
        if cell.get("path"):
            return AudioSource(_audio_path(cell["path"], folder))
    if isinstance(cell, bytes):
        return AudioSource(cell)
    raise SLUError(f"audio must be a path, or hold `bytes` or `path`, not {cell!r:.60}")


def _utterance(
    name: str, fields: dict[str, Any], origin: str, folder: Path, hypotheses: bool, read_text: bool
) -> Utterance:
    """What is left in `fields` becomes `extra`."""
    audio = fields.pop("audio", None)
    text = fields.pop("text", None)
    if "theme" in fields and _name(fields.get("intent"), "intent") is None:
        fields["intent"] = _name(fields["theme"], "theme")
    # An empty text is a reference with no words, unless its audio cell is empty too, as in a row of totals.
    if not (audio or text or hypotheses or fields.get("intent")) and (text is None or audio == ""):
        raise SLUError("the row has neither `audio` nor `text`")
    audio = _audio(audio, fields, folder) if audio else None
    intent = speaker = language = None
    if fields:
        intent = _name(fields.pop("intent", None), "intent")
        speaker = _name(fields.pop("speaker", None), "speaker")
        language = _name(fields.pop("language", None), "language")
    if not read_text:
        fields.pop("concepts", None)
    text = _text(text, fields, hypotheses) if read_text and text is not None else None
    return Utterance(name, audio, text, intent, speaker, language, fields, origin)


def _text(written: Any, fields: dict[str, Any], hypothesis: bool) -> TaggedText:
    written = _name(written, "text") or ""
    if not written.isascii() and _SURROGATE.search(written):
        raise SLUError("`text` holds half of a character, as an escape from \\ud800 to \\udfff")
    if fields:
        _decode_cells(fields)
    details = fields.get("concepts")
    if not details:
        return TaggedText.repair(written) if hypothesis else TaggedText.parse(written)
    if not isinstance(details, list) or not all(isinstance(detail, dict | None) for detail in details):
        raise SLUError('`concepts` must be a list with one object for each tag, such as [{"value": "2"}]')
    values = [_name(detail.get("value"), "value") if detail else None for detail in details]
    if hypothesis:
        return TaggedText.repair(written, values)
    text = TaggedText.parse(written, values)
    if len(details) != len(text.concepts):
        raise SLUError(f"`concepts` has {len(details)} entries, but `text` has {len(text.concepts)} tags")
    for detail, concept in zip(details, text.concepts, strict=True):
        if detail and (label := _name(detail.get("label"), "label")) not in (None, concept.label):
            raise SLUError(f"`concepts` has {label!r} where `text` has <{concept.label}>")
    return text


def _decode_cells(fields: dict[str, Any]) -> None:
    """A CSV file holds a prediction's lists and numbers as text."""
    for name in ("concepts", "words", "score", "accepted"):
        cell = fields.get(name)
        if not isinstance(cell, str):
            continue
        if name in ("score", "accepted"):
            cell = cell.lower().replace(",", ".")
        try:
            fields[name] = json.loads(cell or "null")
        except (ValueError, RecursionError):
            continue  # A column of the user's own that happens to have this name.


def _audio(cell: Any, fields: dict[str, Any], folder: Path) -> AudioSource:
    source = audio_source(cell, folder)
    if "start" not in fields and "end" not in fields and "channel" not in fields:
        return source
    start = _seconds(fields.pop("start", None), "start")
    end = _seconds(fields.pop("end", None), "end")
    if end is not None and end < (start or 0):
        raise SLUError(f"`end` ({end:g}) is before `start` ({start:g})")
    return AudioSource(source.file, start, end, _channel(fields.pop("channel", None)))


def _audio_path(written: str, folder: Path) -> Path:
    if "\0" in written:
        raise SLUError("the audio path holds a null character")
    written = written.strip().replace("\\", "/")
    if written.isascii():
        return folder / written
    # macOS and Linux may disagree on whether the accents of a name are composed.
    spellings = (written, unicodedata.normalize("NFC", written), unicodedata.normalize("NFD", written))
    return next((path for name in spellings if (path := folder / name).exists()), folder / written)


def _audio_name(cell: Any) -> str | None:
    path = cell.get("path") if isinstance(cell, Mapping) else cell
    return _name(path, "audio") if isinstance(path, str) else None


def _name(cell: Any, field: str) -> str | None:
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell.strip()) or None
    if cell is None or cell != cell:  # pandas writes NaN for an empty cell.
        return None
    if isinstance(cell, bool):
        return json.dumps(cell)
    if isinstance(cell, int | float):
        return str(cell).removesuffix(".0")
    raise SLUError(f"`{field}` must be text or a number, not {cell!r:.60}")


def _seconds(cell: Any, field: str) -> float | None:
    if (written := _name(cell, field)) is None:
        return None
    if math.isnan(seconds := read_number(written)) or seconds < 0:
        raise SLUError(f"`{field}` must be a number of seconds, such as 2.5, not {written!r:.60}")
    return seconds


def _channel(cell: Any) -> int | None:
    if (written := _name(cell, "channel")) is None:
        return None
    written = written.lower().removesuffix(".0")
    if written in _CHANNEL_NAMES:
        return _CHANNEL_NAMES[written]
    if not written.isdecimal() or len(written) > 3:
        raise SLUError(f"`channel` must be left, right or a number from 0, not {written!r:.60}")
    return int(written)


def _named_by_part(utterance: Utterance) -> Utterance:
    """Tell the parts of one file apart: `call.wav[1.5-3]`, or `call.wav[1.5-3][0]` with a channel."""
    audio, name = utterance.audio, utterance.id
    if audio and (audio.start or audio.end is not None):
        name += f"[{_name(audio.start or 0, 'start')}-{_name(audio.end, 'end') or ''}]"
    if audio and audio.channel is not None:
        name += f"[{audio.channel}]"
    return replace(utterance, id=name)


def _refuse_duplicates(utterances: list[Utterance]) -> None:
    first: dict[str, Utterance] = {}
    for utterance in utterances:
        if (earlier := first.setdefault(utterance.id, utterance)) is not utterance:
            raise SLUError(
                f"{utterance.origin}: duplicate id {utterance.id!r}, first seen in {earlier.origin}"
            )
