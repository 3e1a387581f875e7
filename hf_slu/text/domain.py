"""A domain: templates for each intent, and the values of their slots."""

import random
import string
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import cycle

from hf_slu.text.courtesy import COURTESY, Courtesy
from hf_slu.text.number_grammar import KINDS, grammar, number_language
from hf_slu.text.spoken import Spoken
from hf_slu.text.tagged import Concept, TaggedText
from hf_slu.text.templates import Choice, Dealer, Slot
from hf_slu.text.values import NUMBER, Phrasebook, ValueTable

_DRAWS_PER_ALTERNATIVE = 12
_FEWEST_DRAWS, _MOST_DRAWS, _MOST_DRAWS_IN_ALL = 48, 20_000, 200_000
_RHINO_SLOTS = {
    "pv.SingleDigitInteger": ("{}", range(10)),
    "pv.TwoDigitInteger": ("{}", range(100)),
    "pv.SingleDigitOrdinal": ("{}{}", range(1, 10)),
    "pv.TwoDigitOrdinal": ("{}{}", range(1, 100)),
    "pv.Percent": ("{}%", range(101)),
    "pv.Alphabetic": ("{}", string.ascii_lowercase),
    "pv.Alphanumeric": ("{}", string.ascii_lowercase + string.digits),
}
BUILT_IN_SLOTS = (*KINDS, *_RHINO_SLOTS)


@dataclass(frozen=True)
class SlotValues:
    """The value of each spoken phrase, or else a kind of number."""

    phrases: Mapping[str, str] = field(default_factory=dict)
    numbers: str | None = None

    @classmethod
    def built_in(cls, name: str, spoken: Spoken) -> "SlotValues":
        language = number_language(spoken.language)
        if name in KINDS:
            grammar(language, name)
            return cls(numbers=name)
        pattern, items = _RHINO_SLOTS[name]
        book = Phrasebook(spoken)
        for item in items:
            book.add(pattern.format(item, _ordinal_suffix(str(item), language)))
        return cls(book.phrases)

    @property
    def table(self) -> Mapping[str, str]:
        """Its entries for a `ValueTable`."""
        return {NUMBER: NUMBER} if self.numbers else self.phrases

    @cached_property
    def listed(self) -> list[str]:
        return list(self.phrases)


@dataclass(frozen=True)
class Domain:
    """Its words are already spoken ones."""

    templates: Mapping[str, Sequence[Choice]]
    slots: Mapping[str, SlotValues]
    language: str

    @property
    def number_language(self) -> str | None:
        return number_language(self.language)

    @property
    def courtesy(self) -> Courtesy | None:
        return COURTESY.get(self.number_language or "")

    @cached_property
    def patterns(self) -> list[tuple[str, tuple[str | Slot, ...]]]:
        """Intents with sentences whose slots are unfilled: enough to show every alternative, not all."""
        templates = [(intent, template) for intent, group in self.templates.items() for template in group]
        wanted = [max(_DRAWS_PER_ALTERNATIVE * template.breadth, _FEWEST_DRAWS) for _, template in templates]
        limit = min(_MOST_DRAWS, max(_MOST_DRAWS_IN_ALL // len(templates), _FEWEST_DRAWS))
        patterns: list[tuple[str, tuple[str | Slot, ...]]] = []
        for (intent, template), draws in zip(templates, wanted, strict=True):
            dealer = Dealer(random.Random(len(patterns)))
            patterns += [(intent, tuple(dealer.draw(template))) for _ in range(min(draws, limit))]
        return patterns

    @cached_property
    def used_slots(self) -> list[Slot]:
        return sorted({piece for _, pattern in self.patterns for piece in pattern if isinstance(piece, Slot)})

    @property
    def values(self) -> ValueTable:
        table = ValueTable({}, self.number_language)
        for name, label in self.used_slots:
            table = table.updated({label: self.slots[name].table})
        return table

    def sentences(self, count: int, seed: int = 0) -> Iterator[tuple[str, TaggedText]]:
        """Draw sentences with their values, from each intent in turn. A slot with no value is left out."""
        rng, values = random.Random(seed), self.values
        dealer = Dealer(rng)
        intents = {name: Choice(tuple((t,) for t in ts)) for name, ts in self.templates.items()}
        for _, intent in zip(range(count), cycle(intents), strict=False):
            words: list[str] = []
            concepts = []
            for piece in dealer.draw(intents[intent]):
                if isinstance(piece, str):
                    words.append(piece)
                elif phrase := self._draw_phrase(self.slots[piece.name], rng):
                    start = len(words)
                    value = values.value_of(piece.label, phrase)
                    words += phrase.split()
                    concepts.append(Concept(piece.label, start, len(words), None, value))
            yield intent, TaggedText(tuple(words), tuple(concepts))

    def _draw_phrase(self, slot: SlotValues, rng: random.Random) -> str:
        if slot.numbers is None:
            return rng.choice(slot.listed) if slot.phrases else ""
        number = rng.randrange(1, 10 ** rng.choice((1, 2, 2, 3)))
        written = {
            "ordinal": f"{number}{_ordinal_suffix(str(number), self.number_language)}",
            "year": str(rng.randrange(1950, 2040)),
            "decimal": f"{number}.{rng.randrange(1, 10)}",
            "digits": " ".join(rng.choices(string.digits, k=rng.randint(3, 7))),
        }
        return " ".join(Spoken(self.number_language).words(written.get(slot.numbers, str(number))))


def _ordinal_suffix(digits: str, language: str | None) -> str:
    if language == "fr":
        return "er" if digits == "1" else "e"
    return "th" if digits[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(digits[-1], "th")
