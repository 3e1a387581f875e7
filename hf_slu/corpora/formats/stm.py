"""STM references as training data."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from hf_slu.audio.reading import AudioSource
from hf_slu.corpora.formats.conventions import without_noises
from hf_slu.corpora.items import NO_AUDIO, NO_WORDS, Item, Skipped
from hf_slu.corpora.nist import read_stm
from hf_slu.corpora.source import Source
from hf_slu.corpora.utterance import Utterance
from hf_slu.errors import SLUError, located
from hf_slu.text.tagged import TaggedText

_CHANNELS = {"a": 0, "l": 0, "left": 0, "b": 1, "r": 1, "right": 1}
_TOKEN = re.compile(r"[{}]|[^\s{}]+")
# Optional words are in parentheses, and TED-LIUM numbers a word's pronunciation as in `the(2)`.
_PARENTHESES = re.compile(r"(?<=\w)\(\d\)|[()]")


def read_stm_utterances(path: Path, source: Source) -> Iterator[Item]:
    segments = read_stm(path)
    counted_from_zero = any(segment.channel == "0" for segment in segments)
    find_recording = cache(lambda name: source.recording(name, path))
    numbers: Counter[str] = Counter()
    for segment in segments:
        numbers[segment.file] += 1
        if segment.ignored or not segment.text:
            yield Skipped("marked as ignored" if segment.ignored else NO_WORDS, segment.origin)
        elif recording := find_recording(segment.file):
            with located(segment.origin):
                words = _PARENTHESES.sub("", " ".join(_first_alternatives(segment.text)))
                text = TaggedText.parse(without_noises(words))
            channel = channel_number(segment.channel, counted_from_zero)
            yield Utterance(
                id=f"{segment.file}_{numbers[segment.file]:04d}",
                audio=AudioSource(recording, segment.start, segment.end, channel),
                text=text,
                speaker=segment.speaker,
                extra={"conversation": segment.file},
                origin=segment.origin,
            )
        else:
            yield Skipped(NO_AUDIO, f"{segment.origin}: {segment.file}")


def channel_number(name: str, counted_from_zero: bool) -> int | None:
    """A channel may have any name. One that names no side stands for the mix."""
    if re.fullmatch("[0-9]{1,2}", name):
        return int(name) if counted_from_zero else max(int(name) - 1, 0)
    return _CHANNELS.get(name.lower())


def _first_alternatives(text: str) -> Iterator[str]:
    """Read `{ okay / ok }` as `okay`. `@` is the empty alternative."""
    depth, skipped_from = 0, 0
    for token in _TOKEN.findall(text):
        if token == "{":
            depth += 1
        elif token == "}":
            if not depth:
                raise SLUError("a } closes no alternation")
            skipped_from = 0 if skipped_from == depth else skipped_from
            depth -= 1
        elif token == "/" and depth:
            skipped_from = skipped_from or depth
        elif not skipped_from and token != "@":
            yield token
    if depth:
        raise SLUError("an alternation is never closed with }")
