"""Choosing a language model's weights on validation recordings whose frame scores are known."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hf_slu.decoding.decoder import Decoder
from hf_slu.decoding.greedy import FrameScores
from hf_slu.progress import track
from hf_slu.scoring.error_rates import Edits
from hf_slu.text.tagged import TaggedText

# For each setting, the step by which it moves, and its bounds. These keep unseen words within reach even
# where validation has none.
_MOVES = {
    "weight": (0.2, 0.1, 2.0),
    "letter_bonus": (0.5, -0.5, 3.0),
    "unknown_letter": (0.75, 0.5, 4.0),
    "value_letter": (0.4, 0.5, 4.0),
    "unknown_penalty": (3.0, -12.0, 6.0),
    "filler_penalty": (4.0, 2.0, 20.0),
    "word_bonus": (1.0, -2.0, 6.0),
    "class_penalty": (1.0, -2.0, 5.0),
}
_ROUNDS = 2


class TuningCase(NamedTuple):
    reference: TaggedText
    scores: FrameScores


class Tuned(NamedTuple):
    errors: int
    decoder: Decoder


def count_errors(recordings: Sequence[TuningCase], decode: Callable[[FrameScores], TaggedText]) -> int:
    references = [each.reference for each in recordings]
    return Edits.between(references, [decode(each.scores) for each in recordings]).total


def measure(decoder: Decoder, recordings: Sequence[TuningCase]) -> Tuned:
    return Tuned(count_errors(recordings, lambda scores: decoder.decode(scores)[0].text), decoder)


def tune(start: Tuned, recordings: Sequence[TuningCase], fixed: Mapping[str, float]) -> Tuned:
    """Move one setting at a time for as long as errors fall. Among equals, the earlier stays."""
    best = start
    names = [name for name in start.decoder.tunable if name not in fixed]
    tried = {tuple(start.decoder.settings.values())}
    for name in track(names * _ROUNDS, "Tuning the language model"):
        step, lowest, highest = _MOVES[name]
        for move in (step, -step, 2 * step, -2 * step):
            while best.errors:
                settings = best.decoder.settings | {name: round(best.decoder.settings[name] + move, 2)}
                if not lowest <= settings[name] <= highest or tuple(settings.values()) in tried:
                    break
                tried.add(tuple(settings.values()))
                if (other := measure(best.decoder.with_settings(settings), recordings)).errors >= best.errors:
                    break
                best = other
    return best
