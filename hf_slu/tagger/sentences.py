"""What a tagger reads: words as they are spoken, so that typed and recognised text look alike.

A written word may be said as several tokens (`d'Arles`, `21`) or as none: punctuation is a trait of the
token before it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import regex

from hf_slu.text.normalization import normalize_word
from hf_slu.text.tagged import Concept, TaggedText

Columns = Mapping[str, Sequence[str]]

_JOINT = re.compile(r"(?<=\w['’/-])(?=[^\W\d_])|(?<=\d)(?=[%€$£°])|(?<=[€$£])(?=\d)")
_LEADING_MARKS = regex.compile(r"\p{P}*")
_TRAILING_MARKS = regex.compile(r"(?r)\p{P}*")
_MAX_REMEMBERED_WORDS = 2**16


class Token(NamedTuple):
    """`form` is normalised, `written` keeps its case, and `mark` is the punctuation that follows."""

    form: str
    written: str
    mark: str = ""


@dataclass(frozen=True, slots=True)
class Sentence:
    """Each of `columns` has a cell for each token: its syntax, or its label at an earlier level."""

    tokens: Sequence[Token]
    columns: Columns = field(default_factory=dict)

    def with_column(self, name: str, cells: Sequence[str]) -> "Sentence":
        return Sentence(self.tokens, {**self.columns, name: cells})

    def as_heard(self) -> "Sentence":
        """Give the sentence as a recogniser would: no case, no punctuation and no syntax."""
        return Sentence([Token(token.form, token.form) for token in self.tokens])


@dataclass(frozen=True, slots=True)
class Reading:
    """A text's tokens, and the way back to its words. `starts` has each word's first token, then the end."""

    sentence: Sentence
    words: Sequence[str]
    starts: Sequence[int]
    language: str | None

    @classmethod
    def of(cls, words: Sequence[str], language: str | None, syntax: Columns | None = None) -> "Reading":
        tokens: list[Token] = []
        starts = [0]
        for word in words:
            said = _tokens(word, language)
            if not said and tokens and not tokens[-1].mark:
                tokens[-1] = tokens[-1]._replace(mark=word[0])
            tokens += said
            starts.append(len(tokens))
        if "".join(words).isupper():  # As some recognisers write: the capitals then say nothing.
            tokens = [token._replace(written=token.form) for token in tokens]
        columns = {
            name: [cell for cell, span in zip(cells, pairwise(starts), strict=True) for _ in range(*span)]
            for name, cells in (syntax or {}).items()
        }
        return cls(Sentence(tokens, columns), words, starts, language)

    def over_tokens(self, text: TaggedText) -> TaggedText:
        """Move a reference's concepts from its words to its tokens."""
        forms = [token.form for token in self.sentence.tokens]
        return text.reword(forms[start:stop] for start, stop in pairwise(self.starts))

    def over_words(self, concepts: Sequence[Concept]) -> tuple[TaggedText, list[int]]:
        """Move concepts from tokens to words. Also give the input word that each of these came from."""
        edges = {concept.start for concept in concepts}, {concept.stop for concept in concepts}
        words: list[str] = []
        sources: list[int] = []
        owners: list[int] = []
        for index, (word, (first, end)) in enumerate(zip(self.words, pairwise(self.starts), strict=True)):
            for part, size in self._parts(index, *edges) if end - first > 1 else [(word, end - first)]:
                owners += [len(words)] * size
                words.append(part)
                sources.append(index)
        if owners == [*range(len(words))]:
            return TaggedText(tuple(words), tuple(concepts)), sources
        moved = (each._replace(start=owners[each.start], stop=owners[each.stop - 1] + 1) for each in concepts)
        return TaggedText(tuple(words), tuple(moved)), sources

    def _parts(self, index: int, starts: set[int], stops: set[int]) -> Iterator[tuple[str, int]]:
        """Yield a word and its number of tokens. It is cut only at an elision, or between two concepts."""
        word, first, end = self.words[index], self.starts[index], self.starts[index + 1]
        inside = [at for at in range(first + 1, end) if at in starts or at in stops]
        if not inside:
            yield word, end - first
            return
        pieces = _pieces(word, self.language)
        sizes = (len(_piece_tokens(piece, self.language)) for piece in pieces)
        letters = dict(
            zip(accumulate(sizes, initial=first), accumulate(map(len, pieces), initial=0), strict=True)
        )
        letters |= {first: 0, end: len(word)}
        first_stop = min(stops.intersection(inside), default=end)
        cuts = (
            at
            for at in inside
            if (at in starts and at >= first_stop) or (at in letters and word[letters[at] - 1] in "'’")
        )
        for start, stop in pairwise([first, *cuts, end]):
            if start in letters and stop in letters:
                yield word[letters[start] : letters[stop]], stop - start
            else:  # No letter parts the hours from the minutes in what `9h05` is said as.
                yield from ((token.form, 1) for token in self.sentence.tokens[start:stop])


@lru_cache(_MAX_REMEMBERED_WORDS)
def _tokens(word: str, language: str | None) -> tuple[Token, ...]:
    return tuple(chain.from_iterable(_piece_tokens(piece, language) for piece in _pieces(word, language)))


def _pieces(word: str, language: str | None) -> list[str]:
    """Cut a word at its joints, if that leaves what is said unchanged: `d'Arles`, but not `don't`."""
    if len(pieces := _JOINT.split(word)) == 1:
        return pieces
    said = tuple(form for piece in pieces for form in normalize_word(piece, language))
    return pieces if said == normalize_word(word, language) else [word]


def _piece_tokens(piece: str, language: str | None) -> list[Token]:
    start = _LEADING_MARKS.match(piece).end()
    stop = _TRAILING_MARKS.match(piece).start()
    bare = piece[start:stop]
    forms = normalize_word(piece, language) or ([bare] if bare else [])
    tokens = [Token(form, bare if bare.lower() == form else form) for form in forms]
    return [*tokens[:-1], tokens[-1]._replace(mark=piece[stop : stop + 1])] if tokens else []
