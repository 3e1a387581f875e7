"""The ARPA format, in which n-gram toolkits exchange models."""

import math
import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from fileinput import hook_compressed
from itertools import count
from pathlib import Path

import numpy as np

from hf_slu.corpora.text_files import first_bytes, utf8_lines
from hf_slu.decoding.kneser_ney import MAX_ORDER
from hf_slu.decoding.ngrams import END, NEVER, NGRAM, START, UNKNOWN, NgramModel, Records
from hf_slu.errors import SLUError, located
from hf_slu.files import PathLike, atomic_path, suffix_of

_LN_10 = math.log(10)
_DECLARATION = re.compile(r"ngram\s+(\d{1,2})\s*=\s*(\d{1,15})")
_BLOCK = 1 << 16
_LONGEST_PREAMBLE = 4096


def write_arpa(model: NgramModel, path: PathLike) -> None:
    """Write a model, compressed if the name ends in `.gz`."""
    with atomic_path(path) as draft, hook_compressed(draft, "w", encoding="utf-8") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {size}={len(order)}\n" for size, order in enumerate(model.orders, 1))
        for size, order in enumerate(model.orders, 1):
            file.write(f"\n\\{size}-grams:\n")
            for start in order[::_BLOCK]:
                file.writelines(_lines(model, model.ngrams[start : min(start + _BLOCK, order.stop)], size))
        file.write("\n\\end\\\n")


def _lines(model: NgramModel, ngrams: Records, size: int) -> Iterator[str]:
    columns, contexts = [], ngrams
    for _ in range(size):
        columns.append(map(model.vocabulary.__getitem__, contexts["word"].tolist()))
        contexts = model.ngrams[contexts["context"]]
    log_probs, backoffs = ((ngrams[name] / _LN_10).tolist() for name in ("log_prob", "backoff"))
    for log_prob, words, backoff in zip(log_probs, zip(*columns[::-1], strict=True), backoffs, strict=True):
        yield f"{log_prob:.7g}\t{' '.join(words)}" + (f"\t{backoff:.7g}\n" if backoff else "\n")


def is_arpa(path: Path) -> bool:
    return suffix_of(path) == ".arpa" or b"\\data\\" in first_bytes(path, _LONGEST_PREAMBLE)


def read_arpa(path: PathLike) -> NgramModel:
    """Read a model, which may be compressed with gzip."""
    with utf8_lines(path) as lines, located(path):
        return _assemble(*_read_sections(lines))


@dataclass
class _Section:
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    words: "array[int]" = field(default_factory=lambda: array("i"))
    weights: "array[float]" = field(default_factory=lambda: array("d"))

    def add(self, line: int, words: Iterable[int], log_prob: float, backoff: float) -> None:
        self.lines.append(line)
        self.words.extend(words)
        self.weights.extend((log_prob, backoff))

    def refuse(self, faulty: Records, fault: str) -> None:
        if faulty.any():
            raise SLUError(f"line {self.lines[faulty.argmax()]}: {fault}")


def _read_sections(file: Iterable[str]) -> tuple[dict[str, int], list[_Section]]:
    lines = enumerate(map(str.strip, file), 1)
    if not any(line == "\\data\\" for _, line in lines):
        raise SLUError("not an ARPA file: it has no \\data\\ line")
    numbers: dict[str, int] = defaultdict(count().__next__)
    declared: list[int] = []
    sections: list[_Section] = []
    for number, line in lines:
        size, fields = len(sections), line.split()
        if line == "\\end\\":
            if (found := [len(section.lines) for section in sections]) != declared or not found:
                raise SLUError(f"its header announces {declared} n-grams, and it holds {found}")
            return numbers, sections
        if len(declared) > MAX_ORDER:
            raise SLUError(f"line {number - 1}: the order must be at most {MAX_ORDER}")
        if line[:1] == "\\" and line == f"\\{size + 1}-grams:" and size < MAX_ORDER:
            sections.append(_Section())
        elif not size and (declaration := _DECLARATION.fullmatch(line)):
            declared.append(int(declaration[2]))
        elif fields:
            try:
                if not size or len(fields) - size not in (1, 2):
                    raise ValueError
                backoff = float(fields[-1]) if len(fields) > size + 1 else 0
                words = map(numbers.__getitem__, fields[1 : size + 1])
                sections[-1].add(number, words, float(fields[0]), backoff)
            except ValueError:
                expected = f"a log probability and {size} word(s)" if size else "'ngram N=COUNT'"
                raise SLUError(f"line {number}: expected {expected}, not {line[:60]!r}") from None
    raise SLUError("the file is cut short: it has no \\end\\ line")


def _assemble(numbers: dict[str, int], sections: Sequence[_Section]) -> NgramModel:
    if "<UNK>" in numbers and UNKNOWN not in numbers:
        numbers[UNKNOWN] = numbers.pop("<UNK>")
    for word in {START, END, UNKNOWN} - numbers.keys():
        sections[0].add(0, [numbers[word]], 0 if word == END else -99, 0)
    vocabulary = sorted(numbers)
    ranks = np.argsort([numbers[word] for word in vocabulary])
    is_unigram = np.isin(np.arange(len(vocabulary)), ranks[sections[0].words])

    keys_by_order: list[Records] = []
    orders = []
    for size, section in enumerate(sections, 1):
        words = ranks[np.asarray(section.words)].reshape(-1, size)
        section.refuse(~is_unigram[words].all(1), "a word of this n-gram is not among the 1-grams")
        contexts = np.zeros(len(words), np.int64)
        for known, column in zip(keys_by_order, words.T, strict=False):
            keys = contexts * len(vocabulary) + column
            contexts = np.searchsorted(known, keys)
            section.refuse(np.append(known, -1)[contexts] != keys, "its first words are not a listed n-gram")
        keys, first = np.unique(contexts * len(vocabulary) + words[:, -1], return_index=True)
        section.refuse(np.bincount(first, minlength=len(words)) == 0, "this n-gram is listed twice")
        weights = np.maximum(np.reshape(section.weights, (-1, 2)).clip(-1e3, 1e3) * _LN_10, NEVER)
        section.refuse(~(weights <= (1e-4, -NEVER)).all(1), "not the logarithm of a probability")

        keys_by_order.append(keys)
        orders.append(ngrams := np.zeros(len(keys), NGRAM))
        ngrams["context"], ngrams["word"] = np.divmod(keys, len(vocabulary))
        ngrams["log_prob"], ngrams["backoff"] = weights[first].T
    orders[-1]["backoff"] = 0  # Nothing backs off from the highest order.
    return NgramModel.from_orders(vocabulary, orders)
