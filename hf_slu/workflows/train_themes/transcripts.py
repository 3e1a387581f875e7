"""Recognising the calls, which may take hours, once: neither a stop nor a corrected theme repeats it."""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError
from hf_slu.files import PathLike
from hf_slu.progress import track
from hf_slu.text.tagged import TaggedText

logger = logging.getLogger(__name__)


def recognise(
    rows: Sequence[Utterance], asr: PathLike, language: str | None, output: PathLike
) -> dict[int, TaggedText]:
    """Give each row's words under its `id()`. One damaged file does not cost the others' hours."""
    from hf_slu.cascade.recognisers import open_recogniser

    journal = Path(f"{Path(output).resolve()}.transcripts.jsonl")
    earlier = _read(journal)
    keys = {id(row): _key(row, asr, language) for row in rows}
    heard = {at: TaggedText(tuple(earlier[key])) for at, key in keys.items() if key in earlier}
    if heard:
        logger.info("%d transcripts are those of an earlier run, from %s.", len(heard), journal)
    new = [row for row in rows if id(row) not in heard]
    if any(keys[id(row)] for row in new):
        logger.info("Transcripts are kept in %s: another run with this --output reuses them.", journal)
    transcripts = open_recogniser(asr, language).stream(new) if new else ()
    for row, transcript in zip(track(new, "Recognising"), transcripts, strict=True):
        if isinstance(transcript, SLUError):
            logger.warning("%s; its audio is left out", transcript)
            continue
        heard[id(row)] = TaggedText(transcript.words)
        if key := keys[id(row)]:
            with journal.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps([key, transcript.words]))
    if 2 * len(heard) < len(rows):
        raise SLUError(f"only {len(heard)} of {len(rows)} recordings could be heard")
    return heard


def _read(journal: Path) -> dict[str, list[str]]:
    transcripts = {}
    for line in journal.read_bytes().splitlines() if journal.exists() else ():
        with suppress(ValueError):  # A run may have been killed in the middle of a line.
            key, words = json.loads(line)
            transcripts[key] = words
    return transcripts


def _key(row: Utterance, asr: PathLike, language: str | None) -> str:
    """Name all that a transcript depends on. Audio that is not a file has no name."""
    if row.audio is None or not isinstance(file := row.audio.file, Path):
        return ""
    places = [(str(each.resolve()), each.stat().st_mtime_ns) for each in (file, Path(asr)) if each.exists()]
    return repr(
        (places, str(asr), row.audio.start, row.audio.end, row.audio.channel, row.language or language)
    )
