"""The beam search as the rest of the package sees it: frame scores in, hypotheses out."""

import copy
import heapq
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import log_expit

from hf_slu.decoding import beam
from hf_slu.decoding.classes import WordClass
from hf_slu.decoding.closed_lists import ClosedList
from hf_slu.decoding.greedy import FrameScores, check_shape, decode_greedily
from hf_slu.decoding.hypothesis import Hypothesis
from hf_slu.decoding.language_model import Beam, Blank, LanguageModel
from hf_slu.decoding.paths import Paths
from hf_slu.decoding.segments import cut_at_pauses, join
from hf_slu.decoding.tables import NONE, lay_out, with_classes
from hf_slu.decoding.topic import TopicJudge
from hf_slu.errors import SLUError, nearest
from hf_slu.model.tokenization import SLUTokenizer
from hf_slu.text.tagged import MAX_DEPTH, TaggedText

MAX_N_BEST = 100
_FAR_MARGIN = 25.0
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
        self.symbols = tokenizer.symbols
        self.labels = sorted(model.labels.union(tokenizer.labels))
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

    def with_set_by_user(self, names: Iterable[str]) -> Self:
        other = copy.copy(self)
        other.model = replace(self.model, set_by_user=self.model.set_by_user.union(names))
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

    def knows(self, word: str) -> bool:
        return self.model.knows(word)

    def expects(self, label: str, words: Sequence[str]) -> bool:
        return self.model.expects(label, words)

    def save(self, folder: Path) -> None:
        self.model.save(folder)

    def decode(self, scores: FrameScores, n_best: int = 1, *, far: bool = False) -> list[Hypothesis]:
        """Give at most `n_best` different texts. The first is the best, and the same whatever `n_best` is.

        The runners-up are those within the beam's margin. `far` seeks others too, which takes longer.
        """
        if not 1 <= n_best <= MAX_N_BEST:
            raise SLUError(f"n_best must be from 1 to {MAX_N_BEST}, not {n_best}")
        check_shape(scores, self.symbols)
        scores = np.fmin(np.fmax(scores, _IMPOSSIBLE), 0, dtype=np.float32, order="C")
        best: list[tuple[float, tuple[Hypothesis, ...]]] = [(0.0, ())]
        for segment in cut_at_pauses(scores, self.symbols, self.max_depth, self.frame_seconds):
            found = self._decode_segment(scores[segment], segment.start, n_best, far)
            longer = ((score + last.score, (*earlier, last)) for score, earlier in best for last in found)
            best = heapq.nlargest(n_best, longer, key=lambda candidate: candidate[0])
        odds = [math.exp(score - best[0][0]) for score, _ in best]
        return [
            replace(join(parts), posterior=odd / sum(odds))
            for (_, parts), odd in zip(best, odds, strict=True)
        ]

    def _decode_segment(
        self, scores: FrameScores, first_frame: int, n_best: int, far: bool
    ) -> list[Hypothesis]:
        searched = _with_blank_moved(scores, self._tables.blank, self.model.blank)
        best, fillers = next(self._search(searched, scores, first_frame, self.model.beam, 1))
        if self.model.topic is not None:
            own = decode_greedily(scores, self.symbols, self.max_depth).delayed(first_frame)
            own = replace(own, score=float(searched.max(axis=1).sum()))
            best = self._judge.judge(best, fillers, own, self.model.topic)
        if n_best == 1 or best.is_off_topic:
            return [best]
        # Runners-up have a search of their own, where they cannot crowd the best out of the beam.
        size = self.model.beam._replace(margin=max(self.model.beam.margin, _FAR_MARGIN if far else 0))
        others = [other for other, _ in self._search(searched, scores, first_frame, size, n_best)]
        return _with_runners_up(best, others)

    def _search(
        self, searched: FrameScores, scores: FrameScores, first_frame: int, size: Beam, n_best: int
    ) -> Iterator[tuple[Hypothesis, int]]:
        """Yield the best readings in order, each with its number of fillers."""
        space = beam.Workspace.of(self._tables, size, n_best, len(scores))
        count = beam.search(searched, self._tables, self.model.weights, space)
        paths = Paths(space.steps, scores, first_frame, self._tables, self.labels)
        readings = space.pool.readings[:count][["score", "step", "entry", "is_empty", "fillers"]].tolist()
        for score, step, entry, is_empty, fillers in sorted(readings, reverse=True):
            words, concepts = paths.read(step)
            if entry != NONE and not is_empty and self._tables.class_entries[entry]["label"] != NONE:
                concepts.pop()  # The recording stops partway through its value.
            text = TaggedText(tuple(word.text for word in words), tuple(concepts))
            yield Hypothesis(text, tuple(words), score), fillers


def _with_runners_up(best: Hypothesis, others: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Keep each as far behind the best as their own search found it, which adds up more alignments."""
    level = next((other.score for other in others if other.text == best.text), best.score)
    found = {best.text: best}
    for other in others:
        score = best.score - max(level - other.score, 0)
        found.setdefault(other.text, Hypothesis(other.text, other.words, score, on_topic=best.on_topic))
    return list(found.values())


def _with_blank_moved(scores: FrameScores, blank: int, change: Blank) -> FrameScores:
    if change == Blank():
        return scores
    probabilities = np.exp(scores)
    probabilities[:, blank] = 0
    others = np.log(probabilities.sum(axis=1) + np.finfo(np.float32).tiny)
    odds = change.blank_scale * (scores[:, blank] - others) - change.blank_penalty
    moved = scores + (log_expit(-odds) - others)[:, np.newaxis]
    moved[:, blank] = log_expit(odds)
    return moved
