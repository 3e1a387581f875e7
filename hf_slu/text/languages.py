"""Language codes."""

import re


def without_region(code: str) -> str:
    """Give `fr` for `fr-BE` or `FR_fr`."""
    return re.split("[-_]", code.strip().lower())[0]
