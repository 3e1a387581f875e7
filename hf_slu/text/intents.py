"""The names of intents and themes, which people type in several ways."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

logger = logging.getLogger(__name__)

_ACCENTS = re.compile("[\u0300-\u036f]")


def same_intent(expected: str, found: str | None) -> bool:
    return found is not None and _essence(expected) == _essence(found)


def usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """Map each spelling to the most frequent one of the same name."""
    by_essence: dict[str, str] = {}
    usual = {name: by_essence.setdefault(_essence(name), name) for name, _ in Counter(names).most_common()}
    for written, spelling in usual.items():
        if written != spelling:
            logger.warning("%r is read as %r.", written, spelling)
    return usual


def warn_of_accents(names: Iterable[str]) -> None:
    """`reclamation` may be a slip for `réclamation`, but `sale` is not `salé`."""
    without_accents: dict[str, str] = {}
    for name in dict.fromkeys(map(_essence, names)):
        if (twin := without_accents.setdefault(_ACCENTS.sub("", name), name)) != name:
            both = (unicodedata.normalize("NFC", each) for each in (twin, name))
            logger.warning("%r and %r differ only in accents, and count as two.", *both)


@lru_cache(maxsize=4096)
def _essence(name: str) -> str:
    """Give what `Lost card` and `lost  card.` have in common."""
    return " ".join(unicodedata.normalize("NFKD", name).casefold().split()).rstrip(".")
