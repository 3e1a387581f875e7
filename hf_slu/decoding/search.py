"""The beam search as the rest of the package sees it: frame scores in, hypotheses out."""

import copy
import heapq
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import log_expit, logsumexp, softmax

from hf_slu.decoding import beam
from hf_slu.decoding.classes import WordClass
from hf_slu.decoding.closed_lists import ClosedList
from hf_slu.decoding.greedy import FrameScores, check_shape, decode_greedily
from hf_slu.decoding.hypothesis import Emission, Hypothesis
from hf_slu.decoding.language_model import Blank, LanguageModel
from hf_slu.decoding.segments import cut_at_pauses, join
from hf_slu.decoding.tables import NONE, lay_out, with_classes
from hf_slu.decoding.topic import TopicJudge
from hf_slu.errors import SLUError, nearest
from hf_slu.model.tokenization import WORD_BOUNDARY, SLUTokenizer
from hf_slu.text.tagged import CLOSER, MAX_DEPTH, TaggedText, opener

MAX_N_BEST = 100
_N_BEST_MARGIN = 25.0  # The runners-up may be far behind.
_IMPOSSIBLE = -1e4


class BeamSearch:
    """Decodes with a language model. One object serves any number of threads at once.

    `closed_lists` has the labels that take only listed values.
    """

    def __init__(
        self, model: LanguageModel, tokenizer: SLUTokenizer, max_depth: int, frame_seconds: float
    ) -> None:
        self.model, self.frame_seconds = model, frame_seconds
        self.max_depth = max_depth if tokenizer.labels else MAX_DEPTH  # The nestings are then the only limit.
        self.symbols, self.labels = tokenizer.symbols, sorted(model.labels.union(tokenizer.labels))
        self._tokenizer = tokenizer
        self._without_classes = lay_out(model, self.symbols, self.labels, self.max_depth)
        self._take_classes()

    def _take_classes(self) -> None:
        self._tables = with_classes(self._without_classes, self.model, self.labels)
        self._judge = TopicJudge(self.model)
        self.closed_lists: dict[str, ClosedList] = {}
        for label, is_plain in zip(self.labels, self._tables.labels["is_plain"], strict=True):
            classes = [each for each in self.model.classes if each.label == label]
            if classes and not is_plain and not any(each.beyond for each in classes):
                self.closed_lists[label] = ClosedList(classes, self._tokenizer)

    @property
    def settings(self) -> dict[str, float]:
        return self.model.settings

    @property
    def tunable(self) -> Sequence[str]:
        names = ["weight", "letter_bonus", "unknown_letter", "filler_penalty", "unknown_penalty"]
        names += ["class_penalty"] if self.model.classes else []
        return names + (["value_letter"] if self.model.is_open else [])

    def with_settings(self, settings: Mapping[str, float]) -> Self:
        other = copy.copy(self)
        other.model = self.model.with_settings(settings)
        return other

    def with_values(self, name: str, phrases: Sequence[str]) -> tuple[Self, set[str]]:
        named = [each for each in self.model.classes if each.label and name in (each.name, each.label)]
        if not (named or name in self.labels):
            known = sorted({*self.labels, *(each.name for each in self.model.classes if each.label)})
            raise SLUError(
                f"no slot or label is named {name!r}; {nearest(name, known) if known else 'it has none'}"
            )
        counts = dict.fromkeys(phrases, 1.0)
        classes = [WordClass(each.name, each.label, counts) for each in named or [WordClass(name, name)]]
        other = copy.copy(self)
        other.model = replace(
            self.model, classes=[*(c for c in self.model.classes if c not in named), *classes]
        )
        other._take_classes()
        return other, {each.label for each in classes if each.label}

    def save(self, folder: Path) -> None:
        self.model.save(folder)

    def decode(self, scores: FrameScores, n_best: int = 1) -> list[Hypothesis]:
        """Give at most `n_best` different texts, the best first."""
        if not 1 <= n_best <= MAX_N_BEST:
            raise SLUError(f"n_best must be from 1 to {MAX_N_BEST}, not {n_best}")
        check_shape(scores, self.symbols)
        scores = np.fmin(np.fmax(scores, _IMPOSSIBLE), 0, dtype=np.float32, order="C")
        best: list[tuple[float, tuple[Hypothesis, ...]]] = [(0.0, ())]
        for segment in cut_at_pauses(scores, self.symbols, self.max_depth, self.frame_seconds):
            found = self._decode_segment(scores[segment], segment.start, n_best)
            longer = ((score + last.score, (*earlier, last)) for score, earlier in best for last in found)
            best = heapq.nlargest(n_best, longer, key=lambda candidate: candidate[0])
        if len(best) == 1:
            return [join(best[0][1])]
        posteriors = softmax([score for score, _ in best]).tolist()
        return [replace(join(parts), posterior=p) for (_, parts), p in zip(best, posteriors, strict=True)]

    def _decode_segment(self, scores: FrameScores, first_frame: int, n_best: int) -> list[Hypothesis]:
        margin = max(self.model.beam.margin, _N_BEST_MARGIN if n_best > 1 else 0)
        space = beam.Workspace.of(self._tables, self.model.beam._replace(margin=margin), n_best, len(scores))
        searched = _with_blank_moved(scores, self._tables.blank, self.model.blank)
        count = beam.search(searched, self._tables, self.model.weights, space)
        readings = space.pool.readings[:count][["score", "step", "entry", "is_empty", "fillers"]].tolist()
        by_text: dict[TaggedText, Hypothesis] = {}
        for score, step, entry, is_empty, _ in sorted(readings, reverse=True):
            path = np.empty(len(scores), beam.STEP)
            path = path[beam.trace_back(space.steps, step, scores, self._tables.blank, path) :]
            found = Hypothesis.from_symbols(self._emissions(path, first_frame), self.max_depth)
            text = found.text
            if entry != NONE and not is_empty and self._tables.class_entries[entry]["label"] != NONE:
                text = replace(
                    text, concepts=text.concepts[:-1]
                )  # The recording stops partway through its value.
            by_text.setdefault(text, Hypothesis(text, found.words, score))
        hypotheses = list(by_text.values())
        if self.model.topic is None:
            return hypotheses
        own = decode_greedily(scores, self.symbols, self.max_depth)
        words = tuple(w._replace(start=first_frame + w.start, stop=first_frame + w.stop) for w in own.words)
        own = Hypothesis(own.text, words, float(searched.max(axis=1).sum()))
        return self._judge.judge(hypotheses, max(readings)[-1], own, self.model.topic)

    def _emissions(self, path: np.ndarray, first_frame: int) -> Iterator[Emission]:
        """Yield the symbols that write letters, with the markers and boundaries between them."""
        radix, stack = self._tables.radix, 0
        for kept, new_stack, _, symbol, start, stop, probability, begins_word, is_filler in path.tolist():
            if stack != kept or new_stack != kept:
                closed, opened = _digits_above(stack, kept, radix), _digits_above(new_stack, kept, radix)
                markers = [CLOSER] * len(closed) + [opener(self.labels[digit - 1]) for digit in opened]
                yield from (Emission(marker, start, start, 1) for marker in markers)
                stack = new_stack
            if begins_word:
                yield Emission(WORD_BOUNDARY, start, start, 1)
            if not self.symbols[symbol].endswith(CLOSER):
                yield Emission(
                    self.symbols[symbol], first_frame + start, first_frame + stop, probability, is_filler
                )
        yield from [Emission(CLOSER, 0, 0, 1)] * len(_digits_above(stack, 0, radix))


def _with_blank_moved(scores: FrameScores, blank: int, change: Blank) -> FrameScores:
    if change == Blank():
        return scores
    others = logsumexp(np.delete(scores, blank, axis=1), axis=1)
    odds = change.blank_scale * (scores[:, blank] - others) - change.blank_penalty
    moved = scores + (log_expit(-odds) - others)[:, np.newaxis]
    moved[:, blank] = log_expit(odds)
    return moved


def _digits_above(stack: int, kept: int, radix: int) -> list[int]:
    digits: list[int] = []
    while stack > kept:
        stack, digit = divmod(stack, radix)
        digits.insert(0, digit)
    return digits
