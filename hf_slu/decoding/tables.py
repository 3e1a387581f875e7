"""A language model and a network's symbols, laid out as the arrays that the compiled search reads."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hf_slu.decoding.classes import CLASS_NODE
from hf_slu.decoding.language_model import LanguageModel, closer_tokens, opener_token
from hf_slu.decoding.letter_tree import LetterTree, code_points
from hf_slu.decoding.ngrams import END, UNKNOWN, Records
from hf_slu.model.tokenization import BLANK, is_marker, spelling
from hf_slu.text.tagged import CLOSER, opener

NONE = -1
CLOSES = -2

SYMBOL = np.dtype(
    [
        ("first_letter", "i4"),
        ("stop_letter", "i4"),
        ("marker", "i4"),  # The label that it opens, CLOSES or NONE.
        ("ends_word", "?"),
    ],
    align=True,
)
WORD_NODE = np.dtype(
    [
        ("letter", "i4"),
        ("first_child", "i4"),
        ("word", "i4"),  # The word that ends here, or NONE.
        ("first_word", "i4"),  # The words that begin with these letters.
        ("stop_word", "i4"),
    ]
)
LABEL = np.dtype(
    [
        ("opener", "i4"),  # Its markers as words of the n-grams, or NONE if they have no say in them.
        ("closer", "i4"),
        ("is_written", "?"),  # By the network. If not, the language model supplies the markers.
        ("is_plain", "?"),  # Whether its words may be any, and not only a class's.
    ],
    align=True,
)
CLASS_ENTRY = np.dtype(
    [
        ("word", "i4"),
        ("closer", "i4"),  # For a class put between a label's own markers: the second of them.
        ("label", "i4"),
        ("root", "i4"),
        ("log_prob", "f4"),
    ]
)


class Tables(NamedTuple):
    """The open labels are the digits of one number, the stack, in base `radix`; 0 is no label."""

    symbols: Records
    letters: Records
    ngrams: Records
    first_contexts: Records
    words: Records
    labels: Records
    may_open: Records
    class_entries: Records
    class_nodes: Records
    longest_symbol: int
    blank: int
    unknown: int
    end: int
    radix: int
    full_stack: int


def lay_out(model: LanguageModel, symbols: Sequence[str], labels: Sequence[str], max_depth: int) -> Tables:
    """Lay out all but the classes, which `with_classes` adds."""
    ngrams, first_contexts = _side_by_side(model)
    radix = len(labels) + 1
    max_depth = min(max_depth, 62 // radix.bit_length())
    return Tables(
        *_symbols(symbols, labels),
        ngrams,
        first_contexts,
        _word_tree(model.vocabulary),
        np.array([_label(label, model, symbols) for label in labels], LABEL),
        _nestings(model, labels),
        np.zeros(0, CLASS_ENTRY),
        np.zeros(0, CLASS_NODE),
        max(len(spelling(symbol)) for symbol in symbols),
        symbols.index(BLANK),
        model.numbers[UNKNOWN],
        model.numbers[END],
        radix,
        radix ** (max_depth - 1),
    )


def with_classes(tables: Tables, model: LanguageModel, labels: Sequence[str]) -> Tables:
    entries = []
    nodes = [tables.class_nodes]
    label_records = tables.labels.copy()
    size = 0
    for word_class in model.classes:
        label = NONE if word_class.label is None else labels.index(word_class.label)
        word = model.numbers.get(word_class.token, NONE)
        closer = NONE
        if word == NONE:
            word, closer, _, _ = label_records[label].item()
            label_records["is_plain"][label] = False
        for log_prob, graph in word_class.graphs:
            entries.append((word, closer, label, size, log_prob))
            nodes.append(graph.copy())
            nodes[-1]["first_child"] += size
            nodes[-1]["next_node"] += size
            size += len(graph)
    return tables._replace(
        labels=label_records, class_entries=np.array(entries, CLASS_ENTRY), class_nodes=np.concatenate(nodes)
    )


def _symbols(symbols: Sequence[str], labels: Sequence[str]) -> tuple[Records, Records]:
    markers = {CLOSER: CLOSES} | {opener(label): number for number, label in enumerate(labels)}
    records, letters = [], ""
    for symbol in symbols:
        text = " " if is_marker(symbol) else spelling(symbol)
        start = len(letters)
        letters += text.lstrip()
        records.append((start, len(letters), markers.get(symbol, NONE), text.startswith(" ")))
    return np.array(records, SYMBOL), code_points(letters).copy()


def _side_by_side(model: LanguageModel) -> tuple[Records, Records]:
    """Put the n-gram models in one array, and give the context in which each begins a sentence."""
    if len(model.ngrams) == 1:
        return model.ngrams[0].states, np.array([model.ngrams[0].first_context])
    sizes = [len(ngrams.states) for ngrams in model.ngrams]
    offsets = np.cumsum(sizes) - sizes
    states = np.concatenate([ngrams.states for ngrams in model.ngrams])
    shifts = np.repeat(offsets, sizes)
    for name in ("first_child", "suffix", "next_context"):
        states[name] += np.where(states[name] < 0, 0, shifts)
    return states, offsets + [ngrams.first_context for ngrams in model.ngrams]


def _word_tree(vocabulary: Sequence[str]) -> Records:
    tree = LetterTree.of(vocabulary)
    numbers = np.arange(len(vocabulary))
    nodes = tree.nodes(WORD_NODE)
    nodes["word"] = NONE
    nodes["word"][tree.ends] = numbers
    nodes["first_word"][:-1] = tree.gather(numbers, np.minimum, len(numbers))
    nodes["stop_word"][:-1] = tree.gather(numbers + 1, np.maximum, 0)
    return nodes


def _label(label: str, model: LanguageModel, symbols: Sequence[str]) -> tuple[int, int, bool, bool]:
    is_written = opener(label) in symbols
    word = model.numbers.get(opener_token(label), NONE)
    if word == NONE:
        return NONE, NONE, is_written, is_written and all(each.label != label for each in model.classes)
    closers = (model.numbers[token] for token in closer_tokens(label) if token in model.numbers)
    return word, next(closers, NONE), is_written, True


def _nestings(model: LanguageModel, labels: Sequence[str]) -> Records:
    """Say which label may open inside which, by the digit of the latter. One never seen may open anywhere."""
    seen = {label for _, label in model.nestings}
    allowed = [
        [(parent, label) in model.nestings or label not in seen for label in labels]
        for parent in ("", *labels)
    ]
    return np.array(allowed, bool)
