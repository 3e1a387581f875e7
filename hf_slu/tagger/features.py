"""The CRF's features: a window of words and affixes, the columns, and what the training text taught."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, compress, pairwise

from hf_slu.learners.crf import Bundle
from hf_slu.tagger.levels import OUTSIDE, from_levels
from hf_slu.tagger.sentences import Sentence, Token

_REACH = 2
_EDGE = Token("", "")
_MAX_CUES, _MIN_CUE_COUNT = 150, 5
_CUE_REACH = 20
_MAX_PHRASE_WORDS = 8
_THIRD_LETTERS = re.compile("(?<=XX)X+|(?<=xx)x+")
_MAX_REMEMBERED = 2**15


@dataclass(frozen=True)
class Lexicon:
    """`cues` are the commonest words outside concepts. `phrases` has the labels that each phrase has had."""

    cues: frozenset[str]
    phrases: Mapping[str, Sequence[str]]

    @classmethod
    def fit(cls, examples: Iterable[tuple[Sentence, Sequence[str]]]) -> "Lexicon":
        outside: Counter[str] = Counter()
        inside: Counter[str] = Counter()
        phrases = defaultdict(set)
        for sentence, labels in examples:
            forms = [token.form for token in sentence.tokens]
            for form, label in zip(forms, labels, strict=True):
                (outside if label == OUTSIDE else inside)[form] += 1
            for concept in from_levels([labels]):
                if concept.stop - concept.start <= _MAX_PHRASE_WORDS:
                    phrases[" ".join(forms[concept.start : concept.stop])].add(concept.label)
        common = (outside - inside).most_common(_MAX_CUES)
        cues = frozenset(form for form, count in common if count >= _MIN_CUE_COUNT)
        return cls(cues, {phrase: sorted(labels) for phrase, labels in phrases.items()})

    def matches(self, forms: Sequence[str]) -> Iterator[tuple[int, int, Sequence[str]]]:
        """Yield the start, stop and labels of each known phrase."""
        for start, phrase in enumerate(forms):
            for stop in range(start + 1, len(forms) + 1):
                if phrase in self.phrases:
                    yield start, stop, self.phrases[phrase]
                if stop == len(forms) or phrase not in self._beginnings:
                    break
                phrase = f"{phrase} {forms[stop]}"

    @cached_property
    def _beginnings(self) -> set[str]:
        return {
            beginning
            for phrase in self.phrases
            for beginning in accumulate(phrase.split(" ")[:-1], "{} {}".format)
        }


def features(sentence: Sentence, lexicon: Lexicon) -> list[list[Bundle]]:
    """Name what holds at each token, in bundles that other tokens have too."""
    padded = [_EDGE] * _REACH + list(sentence.tokens) + [_EDGE] * _REACH
    traits = [*map(_traits, padded)]
    around = [token.form for token in padded]
    forms = around[_REACH:-_REACH]
    pairs = [*map(" ".join, pairwise(around))]
    rows = [
        [
            *(traits[at][0], traits[at + 1][1], traits[at + 2][2], traits[at + 3][3], traits[at + 4][4]),
            f"-2 -1={pairs[at]}\n-1 0={pairs[at + 1]}\n0 1={pairs[at + 2]}\n1 2={pairs[at + 3]}",
            cues,
        ]
        for at, cues in enumerate(_cues(forms, lexicon.cues))
    ]
    for start, stop, labels in lexicon.matches(forms):
        for at in range(start, stop):
            rows[at].append(_known(at == start, at == stop - 1, *labels))
    for name, cells in sentence.columns.items():
        for row, before, cell, after in zip(rows, ["", *cells], cells, [*cells[1:], ""], strict=False):
            row.append(f"{name} -1={before}\n{name} 0={cell}\n{name} 1={after}")
    return rows


def _cues(forms: Sequence[str], cues: frozenset[str]) -> Iterator[Bundle]:
    """A long name hides the words that introduce it from the window, and a verb may be further still."""
    is_cue = [form in cues for form in forms]
    found = [*compress(forms, is_cue)]
    counts = [0, *accumulate(is_cue)]
    # A token's cues within reach are `found[first:before]` and `found[after:last]`.
    firsts = [0] * _CUE_REACH + counts
    lasts = counts[_CUE_REACH + 1 :] + [len(found)] * (_CUE_REACH + 1)
    bundle, previous = "", None
    for bounds in zip(firsts, counts, counts[1:], lasts, strict=False):
        if bounds != previous:
            first, before, after, last = previous = bounds
            left = found[before - 1] if first < before else ""
            right = found[after] if after < last else ""
            each = "\ncue=".join(["", *dict.fromkeys(found[first:before] + found[after:last])])
            bundle = f"left={left}\nright={right}\nbetween={left} {right}{each}"
        yield bundle


@lru_cache(_MAX_REMEMBERED)
def _known(is_first: bool, is_last: bool, *labels: str) -> Bundle:
    place = f"{'B' if is_first else 'I'}{'E' if is_last else 'M'}"
    return "\n".join(f"known {place} {label}" for label in labels)


@lru_cache(_MAX_REMEMBERED)
def _traits(token: Token) -> tuple[Bundle, ...]:
    """Give the token's features at each offset of the window; the nearer it is, the more it tells."""
    form, shape = token.form, _shape(token.written)
    far = [f"word={form}"]
    near = [*far, f"shape={shape}", f"prefix={form[:3]}", f"suffix={form[-3:]}", f"mark={token.mark}"]
    own = [*near]
    for n in (1, 2, 4):
        own += (f"^{n}={form[:n]}", f"${n}={form[-n:]}")
    offsets = {"-2 ": far, "-1 ": near, "0 ": own, "1 ": near, "2 ": far}
    return tuple([offset + f"\n{offset}".join(traits) for offset, traits in offsets.items()])


def _shape(written: str) -> str:
    """`McCoy` is `XxXxx`, and `2024` is `9999`."""
    kinds = ("X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in written[:20])
    return _THIRD_LETTERS.sub("", "".join(kinds))
