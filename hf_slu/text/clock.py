"""Times of day, of which a few examples stand for all."""

import re
from collections.abc import Collection

from hf_slu.text.languages import without_region

_MINUTES = [f"{minute:02}" for minute in range(60)]
_TWELVE_HOURS = re.compile(r"\d\d?(?::\d\d)?(?P<half> ?[ap]\.?m\.?)", re.IGNORECASE)
_WITH_COLON = re.compile(r"\d\d?:\d\d")
_FRENCH = re.compile(r"\d\d?(?P<gap> ?)h(?: ?\d\d)?")
_OTHER_HALF = str.maketrans("apAP", "paPA")


def times_like(examples: Collection[str], language: str | None) -> list[str]:
    """Give every time of day, written as the `examples` are, if any is a time."""
    language = without_region(language or "")
    twelve, colon, french = (
        next(filter(None, map(form.fullmatch, sorted(examples))), None)
        for form in (_TWELVE_HOURS, _WITH_COLON, _FRENCH)
    )
    is_padded = any(found and found[0].startswith("0") for found in (colon, french))
    hours = [f"{hour:02}" if is_padded else str(hour) for hour in range(24)]
    if language == "fr" and french:
        gap = french["gap"]
        return [f"{hour}{gap}h{gap}{minute}".strip() for hour in hours for minute in ("", *_MINUTES[1:])]
    times = [f"{hour}:{minute}" for hour in hours for minute in _MINUTES]
    if language == "en" and twelve:
        halves = twelve["half"], twelve["half"].translate(_OTHER_HALF)
        endings = ["", *(f":{minute}" for minute in _MINUTES[1:])]
        return times + [f"{hour}{end}{half}" for hour in range(1, 13) for end in endings for half in halves]
    return times if colon and language in ("en", "fr") else []
