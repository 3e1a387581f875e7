"""NIST's transcript files: TRN, STM and CTM. Text is kept as written, with its case and its markup."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from hf_slu.corpora.tables import read_number
from hf_slu.corpora.text_files import read_text
from hf_slu.errors import SLUError
from hf_slu.files import PathLike

_IGNORED = "ignore_time_segment_in_scoring"
_ALTERNATION_MARKS = {"<alt_begin>": "{", "<alt>": "/", "<alt_end>": "}"}
_TAG = re.compile(r"<[^\s<>]*>")
_TAG_OR_CLOSER = re.compile(f"{_TAG.pattern}|>")


class Sentence(NamedTuple):
    """A line of a TRN file."""

    id: str
    text: str
    origin: str

    @property
    def speaker(self) -> str:
        return self.id.partition("-" if "-" in self.id else "_")[0]


@dataclass(frozen=True, slots=True)
class Segment:
    """A line of an STM file. `labels` are those of its optional `<o,f0,female>` field."""

    file: str
    channel: str
    speaker: str
    start: float
    end: float
    text: str
    origin: str
    labels: tuple[str, ...] = ()

    @property
    def ignored(self) -> bool:
        """Whether the transcriber marked this time as not to be scored."""
        return _IGNORED in self.text.lower()


class TimedWord(NamedTuple):
    """A line of a CTM file. The marks of an alternation read `{`, `/` and `}`, and have no time."""

    file: str
    channel: str
    start: float | None
    duration: float
    text: str
    confidence: float | None

    @property
    def middle(self) -> float:
        return (self.start or 0) + self.duration / 2


def read_trn(path: PathLike) -> list[Sentence]:
    sentences = []
    for number, line in _lines(path):
        text, opened, name = line.rpartition("(")
        origin = f"{path}, row {number}"
        if not (opened and name.endswith(")") and name[:-1].strip()):
            raise SLUError(f"{origin}: a TRN line must end with its id in parentheses: some words (ana_01)")
        sentences.append(Sentence(name[:-1].strip(), text.rstrip(), origin))
    return sentences


def read_stm(path: PathLike) -> list[Segment]:
    """Read every segment in the file's order, the empty and the ignored ones included."""
    segments = []
    for number, line in _lines(path):
        origin = f"{path}, row {number}"
        try:
            file, channel, speaker, start, end, *words = line.split()
            times = _number(start), _number(end)
        except ValueError:
            raise SLUError(
                f"{origin}: an STM line must be: file, channel, speaker, start and end in seconds, words"
            ) from None
        if times[1] < times[0]:
            raise SLUError(f"{origin}: the segment ends ({end}) before it starts ({start})")
        has_labels = words and _is_label_field(words)
        labels = tuple(filter(None, words.pop(0)[1:-1].split(","))) if has_labels else ()
        segments.append(Segment(file, channel, speaker, *times, " ".join(words), origin, labels))
    return segments


def read_ctm(path: PathLike) -> list[TimedWord]:
    words = []
    for number, line in _lines(path):
        try:
            file, channel, start, duration, text, *rest = line.split()
            if mark := _ALTERNATION_MARKS.get(text.lower()):
                words.append(TimedWord(file, channel, None, 0, mark, None))
            else:
                confidence = _number(rest[0]) if rest and rest[0].upper() != "NA" else None
                words.append(TimedWord(file, channel, _number(start), _number(duration), text, confidence))
        except ValueError:
            raise SLUError(
                f"{path}, row {number}: a CTM line must be: file, channel, start and duration in seconds, "
                "one word, and optionally a confidence"
            ) from None
    return words


def _is_label_field(words: list[str]) -> bool:
    """A first `<word>` is a concept's opener if the text needs it to match its closers."""
    if not _TAG.fullmatch(words[0]):
        return False
    tags = _TAG_OR_CLOSER.findall(" ".join(words[1:]))
    closers = sum(tag == ">" or (tag.startswith("</") and tag != "</s>") for tag in tags)
    openers = sum(tag != ">" and not tag.startswith("</") for tag in tags)
    return "," in words[0] or closers <= openers


def _lines(path: PathLike) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(unicodedata.normalize("NFC", read_text(path)).split("\n"), 1):
        if (line := line.strip()) and not line.startswith(";;"):
            yield number, line


def _number(written: str) -> float:
    if math.isnan(number := read_number(written)):
        raise ValueError(written)
    return number
