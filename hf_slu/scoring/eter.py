"""The entity tree error rate (Ben Jannet et al. 2014): an entity and its components count as one."""

from collections.abc import Sequence
from functools import lru_cache

from hf_slu.scoring.pairing import PairingRules, pairing_cost
from hf_slu.scoring.slots import Slot
from hf_slu.text.label_sets import entity_class

ALPHA = 0.5  # The weight of an entity's components, against that of its type and boundaries.


@lru_cache(maxsize=2**14)
def entity_errors(references: tuple[Slot, ...], hypotheses: tuple[Slot, ...]) -> tuple[float, int]:
    """Give the cost, and the number of reference entities."""
    expected, found = _entities(references), _entities(hypotheses)
    return pairing_cost(expected, found, _ENTITY_RULES), len(expected)


def _entities(slots: Sequence[Slot]) -> Sequence[Slot]:
    """An entity is an outermost slot or a QUAERO type. Any other slot is a part of the nearest around it."""
    entities: list[Slot] = []
    owners: list[int] = []  # For each depth, the entity that a slot one deeper belongs to.
    for slot in slots:
        del owners[slot.depth :]
        if not owners or entity_class(slot.label):
            owners.append(len(entities))
            entities.append(slot)
        else:
            owners.append(owner := owners[-1])
            entities[owner] = entities[owner]._replace(components=(*entities[owner].components, slot))
    return entities


def _entity_pair_cost(reference: Slot, hypothesis: Slot) -> float:
    return (1 - ALPHA) * _type_error(reference, hypothesis) + ALPHA * _component_error(reference, hypothesis)


def _type_error(reference: Slot, hypothesis: Slot) -> float:
    same_class = reference.label.partition(".")[0] == hypothesis.label.partition(".")[0]
    label_error = 0 if reference.label == hypothesis.label else 0.25 if same_class else 0.5
    return label_error + 0.25 * (reference.span != hypothesis.span)


def _component_error(reference: Slot, hypothesis: Slot) -> float:
    cost = pairing_cost(reference.components, hypothesis.components, _COMPONENT_RULES)
    return min(1, cost / max(len(reference.components), 1))


def _component_pair_cost(reference: Slot, hypothesis: Slot) -> float:
    return 0.5 * (reference.label != hypothesis.label) + 0.25 * (reference.span != hypothesis.span)


_ENTITY_RULES = PairingRules(_entity_pair_cost, miss_cost=lambda slot: 1, refund=True)
_COMPONENT_RULES = PairingRules(_component_pair_cost, miss_cost=lambda slot: 1, refund=True)
