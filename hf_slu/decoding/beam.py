"""The frame-by-frame loop of the CTC beam search.

Readings with the same text and the same future add up their probabilities. Of those that share only their
future, the best `n_best` go on, which leaves the beam's room to readings that can still overtake them.
"""

import math
from typing import NamedTuple

import numpy as np

from hf_slu.decoding.compiled import entry_point, inner
from hf_slu.decoding.greedy import FrameScores
from hf_slu.decoding.language_model import Beam, Weights
from hf_slu.decoding.ngrams import Records
from hf_slu.decoding.paths import STEP
from hf_slu.decoding.readings import (
    IN_FILLER,
    IN_WORD,
    MAX_SILENT_OPENINGS,
    READING,
    WITHIN_VALUE,
    Reading,
    begin_word,
    end_word,
    finish,
    mix,
    write,
)
from hf_slu.decoding.tables import NONE, Tables

_STATUS = np.dtype(
    [("margin", "f8"), ("width", "i8"), ("n_best", "i8"), ("floor", "f8"), ("count", "i8"), ("best", "i8")]
)
_BINS = 64
_ROOM_A_RUNNER_UP = 4
_UNFINISHED_VALUE = 20.0


class Pool(NamedTuple):
    """The readings of the frame in progress, and a hash table of their futures."""

    readings: Records
    table: Records
    histogram: Records
    status: Records


class Workspace(NamedTuple):
    pool: Pool
    beam: Records
    found: Records
    likely: Records
    steps: Records

    @classmethod
    def of(cls, tables: Tables, beam: Beam, n_best: int, frames: int) -> "Workspace":
        width = beam.width + len(tables.first_contexts) + _ROOM_A_RUNNER_UP * (n_best - 1)
        status = np.array([(beam.margin, width, n_best, 0, 0, 0)], _STATUS)
        table = np.empty(1 << (6 * width).bit_length(), np.int32)
        return cls(
            Pool(np.empty(3 * width, READING), table, np.empty(_BINS, np.int64), status),
            np.empty(width, READING),
            np.zeros(MAX_SILENT_OPENINGS + 3 * (len(tables.labels) + len(tables.class_entries) + 4), READING),
            np.empty(beam.symbols + 1, np.int64),
            np.empty(frames * width, STEP),
        )


@entry_point
def search(scores: FrameScores, tables: Tables, weights: Weights, space: Workspace) -> int:
    """Leave the best finished readings at the head of the pool, and count them."""
    pool, status, steps = space.pool, space.pool.status[0], 0
    for index, context in enumerate(tables.first_contexts):
        space.beam[index] = space.found[0]
        first = space.beam[index]
        first.context = context
        first.entry = NONE
        first.step = NONE
        first.last_symbol = tables.blank
    count = len(tables.first_contexts)

    for frame in range(len(scores)):
        likely = _rank_symbols(scores[frame], tables, status.margin, space.likely)
        _empty(pool)
        for index in range(count):
            _extend(
                space.beam[index], scores[frame], space.likely[:likely], tables, weights, space.found, pool
            )
        _prune(pool)
        count = status.count
        for index in range(count):  # The best goes first, since extending it raises the floor soonest.
            space.beam[index] = pool.readings[(index + status.best) % count]
            if space.beam[index].has_written:
                _record(space.beam[index], frame, tables, space.steps, steps)
                steps += 1

    _empty(pool)
    for index in range(count):
        _conclude(space.beam[index], tables, weights, space.found, pool)
    return status.count


@inner
def _rank_symbols(scores: FrameScores, tables: Tables, margin: float, likely: Records) -> int:
    """List the frame's likeliest symbols that write something, best first."""
    floor, count = -np.inf, 0
    for score in scores:
        floor = max(floor, score - margin)
    for symbol in range(len(scores)):
        written = tables.symbols[symbol]
        if scores[symbol] > floor and (written.ends_word or written.first_letter < written.stop_letter):
            position = count
            count = min(count + 1, len(likely) - 1)
            while position and scores[likely[position - 1]] < scores[symbol]:
                likely[position] = likely[position - 1]
                position -= 1
            likely[position] = symbol
            if count == len(likely) - 1:
                floor = scores[likely[count - 1]]
    return count


@inner
def _extend(
    source: Reading,
    scores: FrameScores,
    likely: Records,
    tables: Tables,
    weights: Weights,
    found: Records,
    pool: Pool,
) -> None:
    status = pool.status[0]
    found[0] = source
    _offer(found[0], scores[tables.blank], tables.blank, pool)
    if source.last_symbol != tables.blank:
        found[0] = source
        _offer(found[0], scores[source.last_symbol], np.int64(source.last_symbol), pool)

    # found[0] goes on with the word, found[1:ended] end it, and found[ended:begun] begin another.
    found[0] = source
    found[0].has_written, found[0].kept_stack = True, source.stack
    ended = begun = np.int64(0)
    for symbol in likely:
        score, written = scores[symbol], tables.symbols[symbol]
        if source.score + score < status.floor:
            break
        if symbol == source.last_symbol:
            continue
        has_letters = written.first_letter < written.stop_letter
        goes_on = source.place >= IN_WORD and not written.ends_word
        stop = np.int64(1)
        if not goes_on or source.is_elided:
            ended = ended or end_word(tables, weights, found[0], found, np.int64(1))
            if has_letters and not begun:
                begun = begin_word(tables, weights, found, np.int64(1), ended, status.floor - score)
            stop = begun if has_letters else ended
        free = max(ended, begun, np.int64(1))
        for index in range(0 if goes_on else 1, stop):
            if (found[index].place >= IN_WORD) == has_letters and found[index].score + score >= status.floor:
                for result in range(free, write(tables, weights, found[index], symbol, found, free)):
                    _offer(found[result], score, symbol, pool)


@inner
def _offer(reading: Reading, score: float, symbol: int, pool: Pool) -> None:
    reading.score += score
    if reading.score >= pool.status[0].floor:
        reading.last_symbol = symbol
        flags = reading.place * 8 + reading.is_empty * 4 + reading.follows_unknown * 2 + reading.is_elided
        future = mix(mix(reading.stack, np.int64(reading.context) << 32 ^ reading.node), symbol << 8 ^ flags)
        reading.future = mix(future, np.int64(reading.entry))
        _add(reading, pool)


@inner
def _add(reading: Reading, pool: Pool) -> None:
    status, mask = pool.status[0], len(pool.table) - 1
    status.floor = max(status.floor, reading.score - status.margin)
    slot, rivals, worst, worst_score = reading.future & mask, 0, 0, np.inf
    while pool.table[slot] != NONE:
        index = pool.table[slot]
        other = pool.readings[index]
        if other.future == reading.future:
            if other.text == reading.text:
                gap = abs(reading.score - other.score)
                total = max(reading.score, other.score) + math.log1p(math.exp(-gap))
                if reading.score > other.score:  # The likelier alignment gives the times.
                    pool.readings[index] = reading
                other.score = total
                return
            rivals += 1
            if other.score < worst_score:
                worst, worst_score = index, other.score
        slot = (slot + 1) & mask
    if rivals < status.n_best:
        pool.readings[status.count] = reading
        pool.table[slot] = status.count
        status.count += 1
        if status.count == len(pool.readings):
            _prune(pool)
            _index(pool)
    elif reading.score > worst_score:
        pool.readings[worst] = reading


@inner
def _prune(pool: Pool) -> None:
    """Keep the best readings, found through a histogram of their scores, and note the very best."""
    status, readings, best = pool.status[0], pool.readings, 0
    for index in range(status.count):
        best = index if readings[index].score > readings[best].score else best
    top, scale = readings[best].score, _BINS / status.margin
    room, last_bin = status.width - 1, _BINS
    if status.count > status.width:
        for bin_ in range(_BINS):
            pool.histogram[bin_] = 0
        for index in range(status.count):
            pool.histogram[min(int((top - readings[index].score) * scale), _BINS - 1)] += index != best
        last_bin = 0
        while pool.histogram[last_bin] < room:
            room = room - pool.histogram[last_bin]
            last_bin = last_bin + 1
        status.floor = max(status.floor, top - (last_bin + 1) / scale)

    kept = 0
    for index in range(status.count):
        bin_ = int((top - readings[index].score) * scale)
        if index == best or (readings[index].score >= status.floor and (bin_ < last_bin or room > 0)):
            room -= index != best and bin_ >= last_bin
            readings[kept] = readings[index]
            status.best = kept if index == best else status.best
            kept += 1
    status.count = kept


@inner
def _index(pool: Pool) -> None:
    mask = len(pool.table) - 1
    for slot in range(len(pool.table)):
        pool.table[slot] = NONE
    for index in range(pool.status[0].count):
        slot = pool.readings[index].future & mask
        while pool.table[slot] != NONE:
            slot = (slot + 1) & mask
        pool.table[slot] = index


@inner
def _empty(pool: Pool) -> None:
    pool.status[0].count, pool.status[0].floor = 0, -np.inf
    _index(pool)


@inner
def _record(reading: Reading, frame: int, tables: Tables, steps: Records, index: int) -> None:
    step = steps[index]
    symbol = tables.symbols[reading.last_symbol]
    step.previous = reading.step
    step.symbol = reading.last_symbol
    step.start = frame
    step.kept_stack = reading.kept_stack
    step.stack = reading.stack
    step.is_filler = reading.place == IN_FILLER
    step.begins_word = reading.letters == symbol.stop_letter - symbol.first_letter
    reading.step, reading.has_written = index, False


@inner
def _conclude(source: Reading, tables: Tables, weights: Weights, found: Records, pool: Pool) -> None:
    """A reading that stops partway through a value keeps its `entry`, and pays dearly."""
    found[0] = source
    for index in range(end_word(tables, weights, source, found, np.int64(1))):
        reading = found[index]
        if reading.entry != NONE:
            reading.score -= weights.weight * _UNFINISHED_VALUE
            reading.text = mix(reading.text, np.int64(WITHIN_VALUE))
        elif index == 0:
            continue
        finish(tables, weights, reading)
        reading.future = 0
        _add(reading, pool)
