"""Times of day, of which a few examples stand for all."""

import re
from collections.abc import Collection

from hf_slu.text.languages import without_region

_MINUTES = [f"{minute:02}" for minute in range(60)]
_TWELVE_HOURS = re.compile(r"\d\d?(:\d\d)? ?[ap]\.?m\.?", re.IGNORECASE)
_WITH_COLON = re.compile(r"\d\d?:\d\d")
_FRENCH = re.compile(r"\d\d? ?h( ?\d\d)?")


def times_like(examples: Collection[str], language: str | None) -> list[str]:
    """Give every time of day in the forms that the written `examples` have, if any is a time."""
    language = without_region(language or "")
    forms = {
        form for form in (_TWELVE_HOURS, _WITH_COLON, _FRENCH) for each in examples if form.fullmatch(each)
    }
    times = []
    if language == "en" and _TWELVE_HOURS in forms:
        endings = ["", *(f":{minute}" for minute in _MINUTES[1:])]
        times += [f"{hour}{end} {half}" for hour in range(1, 13) for end in endings for half in ("am", "pm")]
    if language == "fr" and _FRENCH in forms:
        times += [f"{hour}h{minute}" for hour in range(24) for minute in ("", *_MINUTES[1:])]
    elif language in ("en", "fr") and forms - {_FRENCH}:
        times += [f"{hour}:{minute}" for hour in range(24) for minute in _MINUTES]
    return times
