"""Pair overlapping slots one to one, by the left-to-right search of LNE's scorer."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from typing import NamedTuple

from hf_slu.scoring.slots import Slot

MAX_STATES = 1_000  # Only slots nested some six deep on both sides leave the search more.


@dataclass(frozen=True)
class PairingRules:
    """LNE's scorer charges for a slot left alone where it starts, and gives no `refund` if it pairs later."""

    pair_cost: Callable[[Slot, Slot], float]
    miss_cost: Callable[[Slot], float]
    refund: bool


class _State(NamedTuple):
    charged: float  # What the search minimises.
    saved: float  # What the pairs made so far save, over leaving their slots alone.
    busy: frozenset[int]
    open_pairs: tuple[tuple[int, int], ...]
    rank: tuple[int, ...] = ()  # The state that it comes from, then the option that each new slot took.


def pairing_cost(references: Sequence[Slot], hypotheses: Sequence[Slot], rules: PairingRules) -> float:
    """Give the cost of the pairs that the search makes, and of the slots that it leaves alone."""
    groups = [(references, hypotheses)] if references == hypotheses else _overlapping(references, hypotheses)
    return sum(_group_cost(said, heard, rules) for said, heard in groups)


def _overlapping(
    references: Sequence[Slot], hypotheses: Sequence[Slot]
) -> Sequence[tuple[Sequence[Slot], Sequence[Slot]]]:
    """Cut both sides wherever no slot is open: the search comes down to one state there."""
    groups: list[tuple[list[Slot], list[Slot]]] = []
    reach = 0
    sided = [(side, slot) for side, slots in enumerate((references, hypotheses)) for slot in slots]
    for side, slot in sorted(sided, key=lambda item: item[1].start):
        if slot.start >= reach:
            groups.append(([], []))
        groups[-1][side].append(slot)
        reach = max(reach, slot.stop)
    return groups


def _group_cost(references: Sequence[Slot], hypotheses: Sequence[Slot], rules: PairingRules) -> float:
    if references == hypotheses and all(slot.start < slot.stop for slot in references):
        return sum(map(rules.pair_cost, references, hypotheses))
    slots = [*references, *hypotheses]
    unpaired = sum(map(rules.miss_cost, slots))
    return unpaired - _Search(slots, len(references), rules).run() if references and hypotheses else unpaired


@dataclass(frozen=True)
class _Search:
    """Slots go by their index in `slots`, where the references come first."""

    slots: list[Slot]
    reference_count: int
    rules: PairingRules

    def run(self) -> float:
        starting, ending = defaultdict(list), defaultdict(set)
        for index, slot in enumerate(self.slots):
            if slot.start < slot.stop:
                starting[slot.start].append(index)
                ending[slot.stop].add(index)
        states = [_State(0, 0, frozenset(), ())]
        covering: list[int] = []
        for point in sorted(starting.keys() | ending.keys()):
            if ended := ending.get(point):
                covering = [index for index in covering if index not in ended]
                states = _release(states, ended)
            if started := starting.get(point):
                covering = sorted(covering + started)
                states = self._open(states, started, covering)
        return states[0].saved

    def _open(self, states: list[_State], started: list[int], covering: list[int]) -> list[_State]:
        states = [state._replace(rank=(rank,)) for rank, state in enumerate(states)]
        for index in started:
            if index < self.reference_count:
                partners = [other for other in covering if other >= self.reference_count]
            else:
                partners = [
                    other for other in covering if other < self.reference_count and other not in started
                ]
            options = [(other, *self._price(index, other)) for other in partners]
            states = [option for state in states for option in self._choose(state, index, options)]
            if len(states) > MAX_STATES:
                states = nsmallest(MAX_STATES, states, key=lambda state: state.charged)
        # Ties go to the state that LNE's scorer makes first: its first slot's option varies fastest.
        return sorted(states, key=lambda state: (state.rank[0], state.rank[:0:-1]))

    def _price(self, index: int, other: int) -> tuple[float, float]:
        """Give what a pair is charged, and what it saves."""
        slot, partner = self.slots[index], self.slots[other]
        cost = self.rules.pair_cost(*((slot, partner) if index < other else (partner, slot)))
        refund = self.rules.miss_cost(partner) if self.rules.refund and partner.start < slot.start else 0
        return cost - refund, self.rules.miss_cost(slot) + self.rules.miss_cost(partner) - cost

    def _choose(self, state: _State, index: int, options: list[tuple[int, float, float]]) -> Iterator[_State]:
        charged, saved, busy, open_pairs, rank = state
        if index in busy:
            yield _State(charged, saved, busy, open_pairs, (*rank, 0))
            return
        yield _State(charged + self.rules.miss_cost(self.slots[index]), saved, busy, open_pairs, (*rank, 0))
        for choice, (other, charge, saving) in enumerate(options, 1):
            pair = (index, other) if index < other else (other, index)
            if other not in busy and not any(self._crosses(pair, earlier) for earlier in open_pairs):
                yield _State(
                    charged + charge, saved + saving, busy.union(pair), (*open_pairs, pair), (*rank, choice)
                )

    def _crosses(self, pair: tuple[int, int], other: tuple[int, int]) -> bool:
        """Whether one pair is inside the other in the reference, and around it in the hypothesis."""
        in_reference, in_hypothesis = (
            self.slots[a].depth - self.slots[b].depth for a, b in zip(pair, other, strict=True)
        )
        return in_reference * in_hypothesis < 0


def _release(states: list[_State], ended: set[int]) -> list[_State]:
    """Forget the slots that end here. Of states that then have the same future, keep the first cheapest."""
    cheapest: dict[object, _State] = {}
    for charged, saved, busy, open_pairs, _ in states:
        future = busy - ended, tuple(filter(ended.isdisjoint, open_pairs))
        if future not in cheapest or charged < cheapest[future].charged:
            cheapest[future] = _State(charged, saved, *future)
    return list(cheapest.values())
