"""Templates in the syntax of Picovoice's Rhino: `[brew, make] (me) @article $drink:order`."""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from hf_slu.errors import SLUError

MAX_NESTING = 32
MAX_PIECES = 500

_CLOSING = {"[": "]", "(": ")"}
_NAME = r"[^\W\d](?:[\w.-]*\w)?"
_TOKEN = re.compile(
    rf"(?P<mark>[\[\](),])|(?<!\w)@(?P<macro>{_NAME})|\$(?P<slot>{_NAME})(?::(?P<label>{_NAME}))?"
    r"|(?P<foreign>[{}|<>])|(?P<text>(?:\d,\d{3}\b|\$(?=\d)|(?<=\w)@|@(?!\w)|[^\[\](),{}|<>$@])+)|(?P<stray>.)"
)


class Slot(NamedTuple):
    """A value of the slot `name`, which becomes a concept with that `label`."""

    name: str
    label: str


@dataclass(frozen=True, eq=False)
class Choice:
    """Alternatives, each a sequence of pieces. A whole template is a choice with one alternative."""

    options: tuple[tuple[Piece, ...], ...]

    @cached_property
    def depth(self) -> int:
        return 1 + max(
            (p.depth for option in self.options for p in option if isinstance(p, Choice)), default=0
        )

    @cached_property
    def longest(self) -> int:
        """The most pieces that one sentence goes through."""
        return 1 + max(
            sum(p.longest if isinstance(p, Choice) else 1 for p in option) for option in self.options
        )

    @cached_property
    def breadth(self) -> int:
        """How many draws it takes for every alternative to come up, however nested."""
        inner = (piece.breadth for option in self.options for piece in option if isinstance(piece, Choice))
        return len(self.options) * max(inner, default=1)

    @cached_property
    def can_be_empty(self) -> bool:
        return any(all(isinstance(p, Choice) and p.can_be_empty for p in option) for option in self.options)


Piece: TypeAlias = str | Slot | Choice


def parse_template(
    template: str,
    macro: Callable[[str], Choice],
    words: Callable[[str], Sequence[str]] = str.split,
    check_slot: Callable[[Slot], object] = lambda slot: None,
) -> Choice:
    """`macro` gives a macro by its name, and `words` those of a stretch of plain text."""
    open_choices: list[tuple[str, list[list[Piece]]]] = [("", [[]])]
    for token in _TOKEN.finditer(" ".join(template.split())):
        (bracket, options), text = open_choices[-1], token[0]
        if token["text"]:
            options[-1] += words(text)
        elif token["macro"]:
            options[-1].append(macro(token["macro"]))
        elif name := token["slot"]:
            options[-1].append(slot := Slot(name, token["label"] or name))
            check_slot(slot)
        elif text in _CLOSING:
            open_choices.append((text, [[]]))
            _check_depth(len(open_choices))
        elif text == ",":
            options += [[]] if bracket else []  # Outside brackets it is punctuation.
        elif text == _CLOSING.get(bracket):
            open_choices.pop()
            open_choices[-1][1][-1].append(choice_of(options + ([[]] if bracket == "(" else [])))
        elif token["mark"]:
            raise SLUError(f"{text!r} cannot close {bracket!r}" if bracket else f"{text!r} closes nothing")
        else:
            raise SLUError(f"unexpected {text!r}; write [one, other], (optional), $slot:label or @macro")
    bracket, options = open_choices[-1]
    if bracket:
        raise SLUError(f"the bracket {bracket!r} is left open")
    return choice_of(options)


def choice_of(options: list[list[Piece]]) -> Choice:
    choice = Choice(tuple(map(tuple, options)))
    _check_depth(choice.depth)
    if choice.longest > MAX_PIECES:
        raise SLUError(f"a sentence of this template can have more than {MAX_PIECES} pieces")
    return choice


def _check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise SLUError(f"brackets and macros are nested more than {MAX_NESTING} deep")


class Dealer:
    """Draws sentences. Each choice deals all its alternatives, shuffled, before any comes again."""

    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._decks: dict[Choice, list[tuple[Piece, ...]]] = {}

    def draw(self, choice: Choice) -> Iterator[str | Slot]:
        if not self._decks.get(choice):
            self._decks[choice] = self._rng.sample(choice.options, len(choice.options))
        for piece in self._decks[choice].pop():
            if isinstance(piece, Choice):
                yield from self.draw(piece)
            else:
                yield piece
