"""The wording that people put around any request, and that the author of a template seldom thinks of."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

from hf_slu.text.tagged import TaggedText


@dataclass(frozen=True)
class Courtesy:
    """Each field lists spoken phrases."""

    greetings: Sequence[str]
    requests: Sequence[str]
    articles: Sequence[str]
    closings: Sequence[str]

    @cached_property
    def openings(self) -> list[str]:
        parts = product(("", *self.greetings), ("", *self.requests))
        return [" ".join(filter(None, each)) for each in parts if any(each)]

    def without_request(self, sentence: Sequence[str]) -> Sequence[str]:
        """Leave out the request with which a sentence begins, if it has one and says more."""
        lengths = (size for size in range(1, len(sentence)) if " ".join(sentence[:size]) in self.requests)
        return sentence[max(lengths, default=0) :]

    def around(self, text: TaggedText, rng: random.Random) -> TaggedText:
        """Put some courtesy before or after a sentence, but no second request."""
        has_request = len(self.without_request(text.words)) < len(text.words)
        before = rng.choice(
            ("", rng.choice(self.greetings if has_request else (*self.greetings, *self.requests)))
        )
        after = rng.choice(("", *self.closings) if before else self.closings)
        return TaggedText.parse(f"{before} {text} {after}")


def _phrases(listed: str) -> tuple[str, ...]:
    return tuple(" ".join(phrase.split()) for phrase in listed.split(","))


COURTESY = {
    "en": Courtesy(
        _phrases("hi, hello, hey, okay, yes, yeah, so"),
        _phrases(
            """please, just, can you, could you, would you, can you please, could you please,
            can i get, can i have, could i get, could i have, may i have, can i please have,
            could i please have, i want, i need, i'd like, i would like, i want to, i need to, i'd like to,
            i would like to, i'll have, i'll take, i will have, let me have, let's have,
            get me, give me, make me"""
        ),
        _phrases("a, an, one, the"),
        _phrases("please, thanks, thank you, for me, for me please, please and thank you"),
    ),
    "fr": Courtesy(
        _phrases("bonjour, bonsoir, salut, oui, alors, ok"),
        _phrases(
            """s' il vous plaît, s' il te plaît, juste, pouvez vous, pourriez vous, peux tu, tu peux,
            vous pouvez, est ce que tu peux, est ce que vous pouvez, est ce que je peux avoir,
            puis je avoir, je veux, je voudrais, j' aimerais, je souhaite, je souhaiterais, je vais prendre,
            je prends, il me faut, il me faudrait, donne moi, donnez moi"""
        ),
        _phrases("un, une, le, la, l', les"),
        _phrases("s' il vous plaît, s' il te plaît, merci, merci beaucoup, pour moi"),
    ),
}
