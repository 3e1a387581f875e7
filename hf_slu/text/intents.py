"""The names of intents and themes, which people type in several ways."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

logger = logging.getLogger(__name__)

_ACCENTS = re.compile("[\u0300-\u036f]")


@lru_cache(maxsize=4096)
def essence(name: str) -> str:
    """Give what `Réclamation` and `reclamation.` have in common."""
    return " ".join(_ACCENTS.sub("", unicodedata.normalize("NFKD", name)).casefold().split()).rstrip(".")


def same_intent(expected: str, found: str | None) -> bool:
    return found is not None and essence(expected) == essence(found)


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each spelling to the most frequent one of the same name."""
    by_essence: dict[str, str] = {}
    usual = {name: by_essence.setdefault(essence(name), name) for name, _ in Counter(names).most_common()}
    for written, spelling in usual.items():
        if written != spelling:
            logger.warning("%r is read as %r.", written, spelling)
    return usual
