"""All the values that a label can take, for those who score them again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hf_slu.decoding.classes import WordClass
from hf_slu.decoding.letter_tree import LetterTree
from hf_slu.decoding.ngrams import Records
from hf_slu.model.tokenization import WORD_BOUNDARY, SLUTokenizer

SYMBOL_NODE = np.dtype(
    [
        ("letter", "i4"),  # A symbol's column in the frame scores.
        ("first_child", "i4"),
        ("entry", "i4"),  # The entry that ends here, or -1.
    ]
)


@dataclass(frozen=True, eq=False)
class ClosedList:
    classes: Sequence[WordClass]
    tokenizer: SLUTokenizer

    def __contains__(self, phrase: str) -> bool:
        return any(phrase in each.counts for each in self.classes)

    @cached_property
    def entries(self) -> list[str]:
        """The spoken phrases, each once. One that the network cannot spell is left out."""
        alphabet = self.tokenizer.alphabet | {" "}
        phrases = dict.fromkeys(phrase for each in self.classes for phrase in each.counts)
        return list(filter(alphabet.issuperset, phrases))

    @cached_property
    def tree(self) -> Records:
        """The entries' symbols, merged by their beginnings. Subwords are the longest that fit.

        Node 0 is the root, and the children of node n run from its `first_child` up to that of node n + 1.
        """
        tree = LetterTree.of(list(self._spellings()))
        nodes = tree.nodes(SYMBOL_NODE)
        nodes["entry"] = -1
        nodes["entry"][tree.ends] = np.arange(len(tree.ends))
        return nodes

    def _spellings(self) -> Iterator[str]:
        """Yield each entry with one character a symbol, whose code point is the symbol's number."""
        tokenizer = self.tokenizer
        if not tokenizer.has_subwords:
            numbers = {
                ord(symbol): number for number, symbol in enumerate(tokenizer.symbols) if len(symbol) == 1
            }
            numbers[ord(" ")] = numbers[ord(WORD_BOUNDARY)]
            return (entry.translate(numbers) for entry in self.entries)
        words = {word for entry in self.entries for word in entry.split()}
        spelled = {word: "".join(map(chr, tokenizer.ids_of([word]))) for word in words}
        return ("".join(map(spelled.__getitem__, entry.split())) for entry in self.entries)
