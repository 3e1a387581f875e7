"""The CRF's features: a window of words and affixes, the columns, and what the training text taught."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from hf_slu.tagger.levels import OUTSIDE, from_levels
from hf_slu.tagger.sentences import Sentence, Token

_REACH = 2
_EDGE = Token("", "")
_MAX_CUES, _MIN_CUE_COUNT = 150, 5
_CUE_REACH = 20
_MAX_PHRASE_WORDS = 8
_MAX_REMEMBERED_TOKENS = 2**15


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


def features(sentence: Sentence, lexicon: Lexicon) -> list[list[str]]:
    """Name what holds at each token."""
    padded = [_EDGE] * _REACH + list(sentence.tokens) + [_EDGE] * _REACH
    traits, around = [*map(_traits, padded)], [token.form for token in padded]
    rows = []
    for at in range(len(sentence.tokens)):
        a, b, c, d, e = around[at : at + 5]
        rows.append(
            [
                *(
                    traits[at][0]
                    + traits[at + 1][1]
                    + traits[at + 2][2]
                    + traits[at + 3][3]
                    + traits[at + 4][4]
                ),
                *(f"-2 -1={a} {b}", f"-1 0={b} {c}", f"0 1={c} {d}", f"1 2={d} {e}"),
            ]
        )
    forms = around[_REACH:-_REACH]
    _add_cues(rows, forms, lexicon.cues)
    for start, stop, labels in lexicon.matches(forms):
        for at in range(start, stop):
            place = f"{'B' if at == start else 'I'}{'E' if at == stop - 1 else 'M'}"
            rows[at] += [f"known {place} {label}" for label in labels]
    for name, cells in sentence.columns.items():
        for row, before, cell, after in zip(rows, ["", *cells], cells, [*cells[1:], ""], strict=False):
            row += (f"{name} -1={before}", f"{name} 0={cell}", f"{name} 1={after}")
    return rows


def _add_cues(rows: list[list[str]], forms: Sequence[str], cues: frozenset[str]) -> None:
    """A long name hides the words that introduce it from the window, and a verb may be further still."""
    found = [form if form in cues else None for form in forms]
    for at, row in enumerate(rows):
        before = list(filter(None, found[max(at - _CUE_REACH, 0) : at]))
        after = list(filter(None, found[at + 1 : at + 1 + _CUE_REACH]))
        left, right = before[-1] if before else "", after[0] if after else ""
        row += (f"left={left}", f"right={right}", f"between={left} {right}")
        row += [f"cue={cue}" for cue in dict.fromkeys(before + after)]


@lru_cache(_MAX_REMEMBERED_TOKENS)
def _traits(token: Token) -> tuple[tuple[str, ...], ...]:
    """Give the token's features at each offset of the window; the nearer it is, the more it tells."""
    form, shape = token.form, _shape(token.written)
    far = [f"word={form}"]
    near = [*far, f"shape={shape}", f"prefix={form[:3]}", f"suffix={form[-3:]}", f"mark={token.mark}"]
    own = [
        *near,
        *(f"{end}{n}={affix}" for n in (1, 2, 4) for end, affix in (("^", form[:n]), ("$", form[-n:]))),
    ]
    return tuple(
        tuple(f"{offset} {trait}" for trait in traits)
        for offset, traits in enumerate((far, near, own, near, far), -_REACH)
    )


def _shape(written: str) -> str:
    """`McCoy` is `XxXxx`, and `2024` is `9999`."""
    kinds = ("X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in written[:20])
    return re.sub(r"([Xx])\1\1+", r"\1\1", "".join(kinds))
