"""The paper's features: the words that best tell themes apart, weighted by TF × IDF × Gini."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from hf_slu.text.tagged import TaggedText
from hf_slu.themes.counting import Numbering, frequencies, numbered

WORDS_A_THEME = 100


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """`weights` holds each word's IDF × Gini."""

    words: Numbering
    weights: NDArray[np.float32]

    @classmethod
    def fit(
        cls, examples: Sequence[tuple[str, TaggedText]], words_a_theme: int = WORDS_A_THEME
    ) -> Vocabulary:
        """Take each theme's heaviest words. IDF × Gini alone would rank first those seen only once."""
        themes, texts = zip(*examples, strict=True)
        seen: Numbering = {}
        is_in_text = frequencies((text.words for text in texts), seen, grow=True).sign()
        is_of_theme = frequencies(([theme] for theme in themes), {}, grow=True)
        by_theme = (is_of_theme.T @ is_in_text).tocsr()
        uses = by_theme.sum(axis=0)
        gini = by_theme.power(2).sum(axis=0) / uses**2
        weights = np.log(len(texts) / uses) * gini
        chosen: set[int] = set()
        for theme in range(by_theme.shape[0]):
            row = by_theme[[theme]]
            ranking = np.lexsort([row.indices, -row.data * weights[row.indices]])
            chosen.update(row.indices[ranking[:words_a_theme]].tolist())
        words, columns = list(seen), sorted(chosen)
        return cls(numbered(words[column] for column in columns), weights[columns].astype(np.float32))

    def vectors(self, texts: Sequence[TaggedText]) -> sparse.csr_array:
        """Each has length 1, so that a short call and a long one compare."""
        vectors = frequencies((text.words for text in texts), self.words)
        vectors.data *= self.weights[vectors.indices]
        vectors.eliminate_zeros()
        vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)), np.diff(vectors.indptr))
        return vectors
