"""One reading of the symbols heard so far, and what the next symbol makes of it.

A function that can give several readings adds them to `found` at `count`, and returns the new count.
"""

from typing import Any

import numpy as np

from hf_slu.decoding.classes import ANY_WORD, SPACE
from hf_slu.decoding.compiled import inner
from hf_slu.decoding.language_model import Weights
from hf_slu.decoding.ngrams import Records, follow, log_prob_of_any
from hf_slu.decoding.tables import CLOSES, NONE, Tables

# Where a reading is. The first three are between words.
BETWEEN_WORDS, WITHIN_VALUE, AFTER_VALUE, IN_WORD, IN_VALUE_WORD, IN_FILLER = range(6)

READING = np.dtype(
    [
        ("score", "f8"),
        ("text", "i8"),  # A hash of its letters and markers.
        ("future", "i8"),  # A hash of all that decides how it can go on.
        ("stack", "i8"),
        ("kept_stack", "i8"),  # The part of the stack that the last symbol left open throughout.
        ("context", "i4"),
        ("node", "i4"),  # Among the words or the class nodes; NONE once the letters begin no known word.
        ("entry", "i4"),  # Of the class that it is in.
        ("last_symbol", "i4"),
        ("step", "i4"),  # The last symbol that it wrote, among the search's steps.
        ("letters", "i4"),  # Of the word in progress.
        ("fillers", "i4"),  # How many runs of them it has passed over.
        ("advance", "f4"),  # The log probability charged so far for that word.
        ("unknown", "f4"),  # The log probability of an unknown word in its place.
        ("place", "i1"),
        ("is_empty", "?"),  # Whether the innermost concept still lacks a word.
        ("follows_unknown", "?"),
        ("is_elided", "?"),  # After a word such as "l'", which a network may join to the next.
        ("has_written", "?"),  # In this frame.
    ],
    align=True,
)
Reading = Any

MAX_SILENT_OPENINGS = 256
_APOSTROPHE = ord("'")


@inner
def mix(hashed: int, number: int) -> int:
    hashed = (hashed ^ number) * 0x2545F4914F6CDD1D + 1
    return hashed ^ (hashed >> 29)


@inner
def end_word(tables: Tables, weights: Weights, source: Reading, found: Records, count: int) -> int:
    """Give each way in which the word in progress, if there is one, can end here."""
    stop = count + 1
    if source.place == IN_WORD:
        stop = _end_plain_word(tables, weights, source, found, count)
    elif source.place == IN_VALUE_WORD:
        stop = _end_value_word(tables, weights, source, found, count)
    else:
        found[count] = source
        found[count].place = WITHIN_VALUE if source.place == IN_FILLER else source.place
    for index in range(count, stop):
        found[index].letters, found[index].is_elided = 0, False
    return stop


@inner
def _end_plain_word(tables: Tables, weights: Weights, source: Reading, found: Records, count: int) -> int:
    """It is a known word, an unknown one, or a filler that the n-grams pass over.

    Unknown words in a row are charged as one, so that gluing them together saves nothing.
    """
    known = NONE if source.node == NONE else tables.words[source.node].word
    for is_known, is_filler in ((True, False), (False, False), (False, True)):
        if (is_known and known == NONE) or (is_filler and source.follows_unknown):
            continue
        found[count] = source
        reading, log_prob = found[count], -source.advance
        if not is_known:
            log_prob -= weights.unknown_letter * source.letters
        if is_filler:
            log_prob -= weights.filler_penalty
            reading.fillers += 1
        elif is_known or not source.follows_unknown:
            log_prob += _predict(tables, reading, np.int64(known if is_known else tables.unknown))
            log_prob -= 0 if is_known else weights.unknown_penalty
        reading.score += weights.weight * log_prob
        reading.place = BETWEEN_WORDS
        reading.node = 0
        reading.follows_unknown = not is_known
        count += 1
    return count


@inner
def _end_value_word(tables: Tables, weights: Weights, source: Reading, found: Records, count: int) -> int:
    nodes = tables.class_nodes
    space = _child(nodes, source.node, np.int32(SPACE))
    if space != NONE:
        found[count] = source
        found[count].score += weights.weight * nodes[space].log_prob
        found[count].place, found[count].node = WITHIN_VALUE, nodes[space].next_node
        count += 1
    if nodes[source.node].exit > -np.inf:
        found[count] = source
        reading = found[count]
        label = tables.class_entries[source.entry].label
        reading.score += weights.weight * nodes[source.node].exit
        reading.place, reading.node, reading.entry = BETWEEN_WORDS, 0, NONE
        if label != NONE:
            reading.place = AFTER_VALUE
            if not tables.labels[label].is_written:
                _close(tables, weights, reading)
        count += 1
    return count


@inner
def begin_word(tables: Tables, weights: Weights, found: Records, first: int, count: int, floor: float) -> int:
    """Give each way in which a word can follow `found[first:count]`, past any unwritten markers."""
    index = first
    limit = count + MAX_SILENT_OPENINGS + len(tables.class_entries)
    while index < count:
        source, index = found[index], index + 1
        if source.score < floor or count > limit:
            continue
        if source.place == WITHIN_VALUE:
            count = _begin_value_word(tables, weights, source, found, count)
        elif source.place == BETWEEN_WORDS:
            found[count] = source
            reading, count = found[count], count + 1
            reading.place, reading.advance, reading.unknown = IN_WORD, 0, 0
            if not source.follows_unknown:
                unknown = follow(tables.ngrams, np.int64(source.context), tables.unknown)[1]
                reading.unknown = max(unknown - weights.unknown_penalty, -weights.filler_penalty)
            count = _open(tables, weights, source, np.int64(NONE), found, count)
            innermost = source.stack % tables.radix - 1
            if innermost != NONE and not (tables.labels[innermost].is_written or source.is_empty):
                found[count] = source
                _close(tables, weights, found[count])
                count += 1
    return count


@inner
def _begin_value_word(tables: Tables, weights: Weights, source: Reading, found: Records, count: int) -> int:
    found[count] = source
    found[count].place = IN_VALUE_WORD
    found[count + 1] = found[count]
    other = found[count + 1]
    any_word = _child(tables.class_nodes, source.node, np.int32(ANY_WORD))
    if any_word != NONE:
        other.node = any_word
        other.score += weights.weight * tables.class_nodes[any_word].log_prob
    elif source.is_empty:
        return count + 1
    else:
        other.place, other.fillers = IN_FILLER, other.fillers + 1
        other.score -= weights.weight * weights.filler_penalty
    return count + 2


@inner
def _open(tables: Tables, weights: Weights, source: Reading, written: int, found: Records, count: int) -> int:
    """Open the label that the network has `written`; or, given NONE, all that needs no written marker."""
    has_room = source.stack < tables.full_stack
    allowed = tables.may_open[source.stack % tables.radix]
    labels, entries = tables.labels, tables.class_entries
    for index in range(-len(labels), len(entries)):
        entry = max(index, NONE)
        label = index + len(labels) if entry == NONE else entries[entry].label
        if (label if label != NONE and labels[label].is_written else NONE) != written:
            continue
        if label != NONE and not (has_room and allowed[label] and (entry != NONE or labels[label].is_plain)):
            continue
        found[count] = source
        reading, count = found[count], count + 1
        reading.is_empty, reading.follows_unknown = True, False
        if label != NONE:
            reading.stack = source.stack * tables.radix + label + 1
            reading.text = mix(source.text, -2 - label)
        word = labels[label].opener if entry == NONE else entries[entry].word
        log_prob = _predict(tables, reading, np.int64(word))
        if entry != NONE:
            _predict(tables, reading, np.int64(entries[entry].closer))
            log_prob += entries[entry].log_prob - weights.class_penalty
            reading.place = WITHIN_VALUE
            reading.entry = entry
            reading.node = entries[entry].root
        reading.score += weights.weight * log_prob
    return count


@inner
def _close(tables: Tables, weights: Weights, reading: Reading) -> None:
    if reading.place != AFTER_VALUE:  # A class's one token stands for its closer too.
        closer = tables.labels[reading.stack % tables.radix - 1].closer
        reading.score += weights.weight * _predict(tables, reading, np.int64(closer))
    reading.stack //= tables.radix
    reading.kept_stack = min(reading.kept_stack, reading.stack)
    reading.place = BETWEEN_WORDS
    reading.follows_unknown = False
    reading.text = mix(reading.text, np.int64(-1))


@inner
def finish(tables: Tables, weights: Weights, reading: Reading) -> None:
    """End the sentence between two words, closing what is open."""
    while reading.stack:
        _close(tables, weights, reading)
    reading.score += weights.weight * _predict(tables, reading, tables.end)


@inner
def write(tables: Tables, weights: Weights, source: Reading, symbol: int, found: Records, count: int) -> int:
    """Write letters in a word in progress, or a marker or a boundary between words."""
    marker = tables.symbols[symbol].marker
    written = tables.symbols[symbol]
    if marker >= 0:
        is_free = source.place == BETWEEN_WORDS
        return _open(tables, weights, source, np.int64(marker), found, count) if is_free else count
    found[count] = source
    if marker == CLOSES:
        if source.place == WITHIN_VALUE or source.is_empty or not source.stack:
            return count
        _close(tables, weights, found[count])
    elif written.first_letter < written.stop_letter:
        return count + _spell(tables, weights, found[count], written.first_letter, written.stop_letter)
    return count + 1


@inner
def _spell(tables: Tables, weights: Weights, reading: Reading, first: int, stop: int) -> bool:
    """Add letters, and charge at once what the likeliest kind of word that begins so would cost."""
    nodes = tables.class_nodes
    log_prob = weights.letter_bonus * (stop - first)
    for index in range(first, stop):
        letter = tables.letters[index]
        if reading.place == IN_WORD:
            reading.node = NONE if reading.node == NONE else _child(tables.words, reading.node, letter)
        elif reading.place == IN_FILLER:
            log_prob -= weights.unknown_letter
        elif nodes[reading.node].letter == ANY_WORD:
            log_prob -= weights.value_letter
        else:
            reading.node = _child(nodes, reading.node, letter)
            if reading.node == NONE:
                return False
            log_prob += nodes[reading.node].log_prob
        reading.text = mix(reading.text, np.int64(letter if reading.letters else letter << 32))
        reading.letters += 1

    is_elided = tables.letters[stop - 1] == _APOSTROPHE
    if reading.place == IN_WORD:
        advance = reading.unknown - weights.unknown_letter * reading.letters
        if reading.node != NONE:
            node = tables.words[reading.node]
            context = np.int64(reading.context)
            known = log_prob_of_any(
                tables.ngrams, context, np.int64(node.first_word), np.int64(node.stop_word)
            )
            advance = max(advance, known)
        log_prob += advance - reading.advance
        reading.advance = advance
        is_elided = is_elided and reading.node != NONE and tables.words[reading.node].word != NONE
    else:
        is_elided = is_elided and reading.place != IN_FILLER and nodes[reading.node].letter != ANY_WORD
    reading.score += weights.weight * log_prob
    reading.is_empty, reading.is_elided = False, is_elided
    return True


@inner
def _predict(tables: Tables, reading: Reading, word: int) -> float:
    if word == NONE:
        return 0.0
    ngram, log_prob = follow(tables.ngrams, np.int64(reading.context), word)
    reading.context = tables.ngrams[ngram].next_context
    return log_prob


@inner
def _child(nodes: Records, node: int, letter: int) -> int:
    for child in range(nodes[node].first_child, nodes[node + 1].first_child):
        if nodes[child].letter >= letter:
            return child if nodes[child].letter == letter else NONE
    return NONE
