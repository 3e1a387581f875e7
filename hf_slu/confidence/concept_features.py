"""What the network and the beam search know about each concept, as numbers."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from hf_slu.confidence.evidence import Evidence, with_values
from hf_slu.confidence.forced import log_likelihood
from hf_slu.confidence.spans import Span, concept_frames
from hf_slu.model.tokenization import is_marker, spelling
from hf_slu.text.tagged import CLOSER, Concept, TaggedText, opener

_FAR_BEHIND = 12.0
_TINY = 1e-4


def mean_frame_probability(evidence: Evidence) -> list[float]:
    """The thesis's baseline: the mean probability of the symbols written over each concept."""
    best = np.exp(evidence.scores.max(1))
    written = evidence.scores.argmax(1) != evidence.tokenizer.pad_token_id
    spans = (concept_frames(evidence, concept) for concept in evidence.text.concepts)
    return [float(best[span][written[span] | ~written[span].any()].mean()) for span in spans]


class Features:
    """Stored weights rely on the order of these features: add to them only with a new format version."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._ids = evidence.tokenizer.get_vocab()
        self._best = evidence.scores.argmax(1)
        self._peak = evidence.scores.max(1)
        self._doubt = -np.expm1(self._peak)
        decoder, words = evidence.decoder, evidence.best.words
        self._known = [not decoder or decoder.knows(word.text) for word in words]
        self._sureness = [_log_odds(word.probability) for word in words]

    @staticmethod
    @lru_cache(maxsize=1)  # The concepts' scores and the whole result's are asked for in turn.
    def of(evidence: Evidence) -> "Features":
        return Features(evidence)

    @cached_property
    def of_utterance(self) -> list[float]:
        evidence, best = self._evidence, self._evidence.best
        count = len(best.words) or 1
        margin = best.score - evidence.hypotheses[1].score if evidence.hypotheses[1:] else _FAR_BEHIND
        return [
            math.log(count),
            math.log(self._doubt.sum() / count + _TINY),
            sum(self._sureness) / count,
            min(self._sureness, default=0),
            self._known.count(False) / count,
            math.asinh((best.score - float(self._peak.sum())) / count),
            min(margin, _FAR_BEHIND),
            sum(word.is_filler for word in best.words) / count,
            _log_odds(1 if best.on_topic is None else best.on_topic),
        ]

    def of_concepts(self) -> Iterator[list[float]]:
        concepts = self._evidence.text.concepts
        overall = self.of_utterance
        repeats = Counter(concept.label for concept in concepts)
        for concept, rivalry in zip(concepts, self._rivalries(), strict=True):
            span = Span.of(self._evidence, concept)
            yield [
                *self._words(concept),
                *self._letters(concept, span),
                *self._markers(concept, span),
                *rivalry,
                repeats[concept.label] > 1,
                *overall,
            ]

    def _words(self, concept: Concept) -> list[float]:
        inside = slice(concept.start, concept.stop)
        decoder = self._evidence.decoder
        around = [i for i in (concept.start - 1, concept.stop) if 0 <= i < len(self._known)]
        sureness = self._sureness[inside]
        words = self._evidence.best.words[inside]
        pause = max((after.start - word.stop for word, after in pairwise(words)), default=0)
        return [
            min(sureness),
            sum(sureness) / len(sureness),
            min((self._sureness[i] for i in around), default=0),
            all(self._known[inside]),
            not decoder or decoder.expects(concept.label, [w.text for w in words if not w.is_filler]),
            all(self._known[i] for i in around),
            any(word.is_filler for word in words),
            math.log(len(words)),
            math.log1p(pause * self._evidence.frame_seconds),
        ]

    def _letters(self, concept: Concept, span: Span) -> list[float]:
        """How far the concept's letters are from what the network would write by itself."""
        evidence, tokenizer = self._evidence, self._evidence.tokenizer
        words = evidence.text.words[concept.start : concept.stop]
        letters = "".join(words)
        frames = slice(span.before.start, span.after.stop)
        best = self._best[frames]
        written = (tokenizer.symbols[i] for i in best[np.diff(best, prepend=-1) != 0].tolist())
        own = "".join(spelling(symbol) for symbol in written if not is_marker(symbol)).replace(" ", "")
        edits = Levenshtein.distance(letters, own)
        return [
            math.log(len(letters)),
            math.log1p(edits),
            edits / len(letters),
            math.log(self._doubt[frames].sum() / len(letters) + _TINY),
            math.log((span.words.stop - span.words.start) * evidence.frame_seconds / len(letters)),
            math.asinh(self._spelling_cost(words, span.words)),
        ]

    def _spelling_cost(self, words: Sequence[str], frames: slice) -> float:
        """Subwords spell a word in many ways, so no one sequence of them says how probable it is."""
        tokenizer = self._evidence.tokenizer
        if tokenizer.has_subwords or not tokenizer.alphabet.issuperset("".join(words)):
            return 0.0
        symbols = np.array(tokenizer.ids_of(words))
        return -log_likelihood(self._evidence.scores[frames], symbols, tokenizer.pad_token_id)

    def _markers(self, concept: Concept, span: Span) -> list[float]:
        """How surely its opener and its closer were written."""
        if (own := self._ids.get(opener(concept.label))) is None:
            return [0.0, 0.0]
        scores = self._evidence.scores
        return [
            _log_odds(math.exp(scores[frames, symbol].max()))
            for frames, symbol in ((span.before, own), (span.after, self._ids[CLOSER]))
        ]

    def _rivalries(self) -> Iterator[list[float]]:
        """Give each concept's posterior among the n best, and its lead over the first that lacks it."""
        evidence = self._evidence
        rivals = [
            (evidence.best.score - each.score, set(_meanings(with_values(each, evidence.values))))
            for each in evidence.hypotheses[1:]
        ]
        total = 1 + sum(math.exp(-behind) for behind, _ in rivals)
        for meaning in _meanings(evidence.text):
            against = [behind for behind, meanings in rivals if meaning not in meanings]
            doubt = sum(math.exp(-behind) for behind in against) / total
            yield [_log_odds(1 - doubt), min([*against, _FAR_BEHIND]), len(against) / (len(rivals) or 1)]


def _meanings(text: TaggedText) -> list[tuple[str, str | None]]:
    return [(concept.label, concept.value) for concept in text.concepts]


def _log_odds(probability: float) -> float:
    return math.log((probability + _TINY) / (1 - probability + _TINY))
