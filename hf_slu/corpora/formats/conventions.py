"""The marks that transcribers add to words. Case, digits and punctuation are left to normalisation."""

import re
import unicodedata

_EVENT_OR_MARK = re.compile(r"\[[^\[\]]*\]|[<>]")
_DETACHED_APOSTROPHE = re.compile(r"(?<=\w) (?=['’]\w)")
_UNSPOKEN_PART = re.compile(r"(?<=[\w'’-])\([^\s()]*\)|\([^\s()]*\)(?=\w)")
_FLAGS = re.compile(r"[*^()]")


def spoken_words(written: str) -> list[str]:
    """Keep what was said: `[bruit] *une cham(bre)` gives `une cham`."""
    text = " ".join(_EVENT_OR_MARK.sub(" ", unicodedata.normalize("NFC", written)).split())
    return _FLAGS.sub("", _UNSPOKEN_PART.sub("", _DETACHED_APOSTROPHE.sub("", text))).split()
