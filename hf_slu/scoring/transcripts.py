"""Word counts for plain transcripts, read as sclite reads them."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from hf_slu.errors import located
from hf_slu.scoring.alignment import CORRECT, DELETION, Alignment, align_all
from hf_slu.scoring.counts import CostCounts, Tally
from hf_slu.scoring.nce import ConfidenceCounts, confidence_row
from hf_slu.scoring.networks import Markup, align_networks, parse_network


class TranscriptPair(NamedTuple):
    """`confidences` has one for each word of the hypothesis, the marks of alternations included."""

    id: str
    speaker: str
    reference: str
    hypothesis: str
    confidences: Sequence[float | None] | None = None


class _Path(NamedTuple):
    """What an alignment makes of a pair, once its alternations are settled."""

    operations: Alignment
    said: Sequence[str]
    heard: Sequence[str]
    confidences: Sequence[float | None] | None


def align_transcripts(pairs: Sequence[TranscriptPair], markup: Markup) -> list[_Path]:
    has_markup = [markup.is_in(f"{pair.reference} {pair.hypothesis}") for pair in pairs]
    plain = iter(_plain_paths([pair for pair, marked in zip(pairs, has_markup, strict=True) if not marked]))
    return [
        _network_path(pair, markup) if marked else next(plain)
        for pair, marked in zip(pairs, has_markup, strict=True)
    ]


def transcript_tallies(pairs: Sequence[TranscriptPair], markup: Markup) -> dict[str, Tally]:
    paths = align_transcripts(pairs, markup)
    tallies = {
        "wer": Tally.of_alignments([path.operations for path in paths]),
        "character_error_rate": character_tally(
            [path.said for path in paths], [path.heard for path in paths]
        ),
    }
    if paths and all(path.confidences is not None for path in paths):
        rows = (
            confidence_row(path.operations.correct_in_hypothesis(), path.confidences or ()) for path in paths
        )
        tallies["word_nce"] = Tally.of(ConfidenceCounts, rows)
    return tallies


def character_tally(references: Sequence[Sequence[str]], hypotheses: Sequence[Sequence[str]]) -> Tally:
    """Count the fewest character edits between lists of words, with one space between words."""
    said = list(map(" ".join, references))
    distances = map(Levenshtein.distance, said, map(" ".join, hypotheses))
    return Tally.of(CostCounts, zip(distances, map(len, said), strict=True))


def _plain_paths(pairs: Sequence[TranscriptPair]) -> list[_Path]:
    said = [pair.reference.lower().split() for pair in pairs]
    heard = [pair.hypothesis.lower().split() for pair in pairs]
    return list(map(_Path, align_all(said, heard), said, heard, [pair.confidences for pair in pairs]))


def _network_path(pair: TranscriptPair, markup: Markup) -> _Path:
    with located(f"utterance {pair.id}"):
        said = parse_network(pair.reference.lower(), markup)
        heard = parse_network(pair.hypothesis.lower(), markup)
        steps = align_networks(said, heard, markup)
    confidences = None
    if pair.confidences is not None:
        word_ends = list(accumulate(len(word) + 1 for word in pair.hypothesis.lower().split()))
        confidences = [
            pair.confidences[bisect_right(word_ends, heard[step.hypothesis].offset)]
            if step.hypothesis
            else None
            for step in steps
            if step.operation != DELETION
        ]
    # An optional word that only one side has costs no characters either.
    spoken = [step for step in steps if step.operation != CORRECT or None not in step]
    return _Path(
        Alignment("".join(step.operation for step in steps)),
        [said[step.reference].word for step in spoken if step.reference],
        [heard[step.hypothesis].word for step in spoken if step.hypothesis],
        confidences,
    )
