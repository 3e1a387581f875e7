"""Scoring of NIST's files by sclite's rules: TRN against TRN, and CTM against STM."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hf_slu.corpora.nist import Segment, Sentence, TimedWord, read_ctm, read_stm, read_trn
from hf_slu.corpora.records import to_utterances
from hf_slu.corpora.tables import Row
from hf_slu.errors import SLUError
from hf_slu.files import PathLike
from hf_slu.scoring.measures import Measures
from hf_slu.scoring.networks import Markup
from hf_slu.scoring.transcripts import TranscriptPair, transcript_tallies
from hf_slu.workflows.score.manifests import ManifestScorer
from hf_slu.workflows.score.rows import Rows, Scorable, count_and_warn, path_of

_CLOSER = re.compile(r"</(?!s>)[^\s<>]+>| >(?!\S)", re.IGNORECASE)  # Some toolkits end a sentence with </s>.


@dataclass(frozen=True)
class Transcripts:
    """A reference file. `pair` reads a hypothesis file, and gives the pairs and the number missing."""

    path: PathLike
    is_tagged: bool
    pair: Callable[[PathLike], tuple[list[TranscriptPair], int]]

    def measure(self, markup: Markup, hypothesis: Scorable) -> Measures:
        pairs, missing = self.pair(path_of(hypothesis))
        flags = " -D" * markup.optional_words + " -F" * markup.fragments
        return Measures(
            ids=[pair.id for pair in pairs],
            speakers=[pair.speaker.lower() for pair in pairs],
            tallies=transcript_tallies(pairs, markup),
            definitions={"wer": f"sclite{flags}"},
            missing=missing,
        )

    def measure_tagged(self, scorer: Callable[[Rows], ManifestScorer], hypothesis: Scorable) -> Measures:
        pairs, missing = self.pair(path_of(hypothesis))
        said = (
            Row({"id": p.id, "text": p.reference, "speaker": p.speaker}, f"{self.path}, {p.id}")
            for p in pairs
        )
        heard = (Row({"id": p.id, "text": p.hypothesis}, f"{hypothesis}, {p.id}") for p in pairs)
        measures = scorer(Rows(to_utterances(said, Path()))).measure(
            Rows(to_utterances(heard, Path(), hypotheses=True))
        )
        return replace(measures, missing=missing)


def read_reference(source: Scorable, format: str) -> Transcripts:
    path = path_of(source)
    if format == "trn":
        sentences = _by_id(read_trn(path))
        return Transcripts(
            path, has_tags(list(sentences.values())), lambda hypothesis: _pair_trn(sentences, hypothesis)
        )
    segments = read_stm(path)
    return Transcripts(path, has_tags(segments), lambda ctm: pair_ctm(segments, read_ctm(ctm), ctm))


def has_tags(lines: Sequence[Sentence | Segment]) -> bool:
    return any(">" in line.text and _CLOSER.search(line.text) for line in lines)


def _by_id(sentences: list[Sentence]) -> dict[str, Sentence]:
    by_id: dict[str, Sentence] = {}
    for sentence in sentences:
        if (first := by_id.setdefault(sentence.id.lower(), sentence)) is not sentence:
            raise SLUError(f"{sentence.origin}: duplicate id {sentence.id!r}, first seen in {first.origin}")
    return by_id


def _pair_trn(references: dict[str, Sentence], path: PathLike) -> tuple[list[TranscriptPair], int]:
    hypotheses = _by_id(read_trn(path))
    for name, hypothesis in hypotheses.items():
        if name not in references:
            raise SLUError(f"{hypothesis.origin}: id {hypothesis.id!r} is not in the reference")
    pairs = [
        TranscriptPair(name, reference.speaker, reference.text, hypotheses[name].text)
        for name, reference in references.items()
        if name in hypotheses
    ]
    missing = (name for name in references if name not in hypotheses)
    return pairs, count_and_warn(missing, "References with no hypothesis, skipped as sclite does")


class _Unit(NamedTuple):
    """A word, or a whole alternation: either goes to one segment."""

    start: float
    middle: float
    words: Sequence[TimedWord]


def pair_ctm(
    segments: list[Segment], ctm: list[TimedWord], path: PathLike
) -> tuple[list[TranscriptPair], int]:
    said, heard = defaultdict(list), defaultdict(list)
    for segment in segments:
        said[segment.file.lower(), segment.channel.lower()].append(segment)
    for word in ctm:
        heard[word.file.lower(), word.channel.lower()].append(word)
    for file, channel in heard:
        if (file, channel) not in said:
            raise SLUError(f"{path}: file {file!r}, channel {channel!r} is not in the reference")
    timed = [word for word in chain(*heard.values()) if word.start is not None]
    unscored = [word.text for word in timed if word.confidence is None]
    if len(unscored) < len(timed):
        count_and_warn(unscored, "No word NCE. Words with no confidence")
    pairs = [
        TranscriptPair(
            f"{' '.join(side)} {number} at {segment.start:g} s",
            segment.speaker,
            segment.text,
            " ".join([word.text for word in words]),
            [word.confidence for word in words] if timed and not unscored else None,
        )
        for side, own in said.items()
        for number, (segment, words) in enumerate(_share_out(own, _units(heard.get(side, []), path)), 1)
        if not segment.ignored
    ]
    silent = (" ".join(side) for side in said if side not in heard)
    return pairs, count_and_warn(silent, "Channels with no word in the hypothesis, counted as deleted")


def _units(words: list[TimedWord], path: PathLike) -> list[_Unit]:
    units, group, depth = [], [], 0
    for word in words:
        if not depth and word.start is not None:
            units.append(_Unit(word.start, word.middle, (word,)))
            continue
        group.append(word)
        if word.start is None:
            depth += (word.text == "{") - (word.text == "}")
        if depth == 0 and word.text == "}":
            times = [(each.start, each.middle) for each in group if each.start is not None] or [(0, 0)]
            units.append(_Unit(min(times)[0], max(middle for _, middle in times), group))
            group = []
        elif depth <= 0:
            break
    if group:
        raise SLUError(f"{path}: in file {group[0].file!r}, <ALT_BEGIN>, <ALT> and <ALT_END> do not match up")
    return sorted(units, key=lambda unit: unit.start)


def _share_out(segments: list[Segment], units: list[_Unit]) -> Iterator[tuple[Segment, list[TimedWord]]]:
    """A word goes to the first segment that ends after its middle, or else to the last."""
    segments = sorted(segments, key=lambda segment: segment.start)
    # sclite keeps these in single precision, which decides for a word centred on a boundary.
    ends = [*np.array([segment.end for segment in segments[:-1]], np.float32).tolist(), np.inf]
    taken = 0
    for segment, end in zip(segments, ends, strict=True):
        words: list[TimedWord] = []
        while taken < len(units) and units[taken].middle < end:
            words += units[taken].words
            taken += 1
        yield segment, words
