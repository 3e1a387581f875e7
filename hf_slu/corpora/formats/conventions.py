"""The marks that transcribers add to words. Case, digits and punctuation are left to normalisation."""

import re
import unicodedata

_EVENT_OR_BRACKET = re.compile(r"\[[^\[\]]*\]|[<>]")
_DETACHED_APOSTROPHE = re.compile(r"(?<=\w) (?=['’]\w)")
_FLAGS = re.compile(r"[*^()]")

# Speech toolkits write these like tags, but never close them.
_NOISES = (
    "unk|oov|sil|eps|noise|spoken_noise|vocalized_noise|v-noise|music|other|laugh|laughter|cough|breath|"
    "comma|period|questionmark|exclamationpoint"
)
_NOISE_TAG = re.compile(f"<(?:{_NOISES})>", re.IGNORECASE)
_NOISE_WORD = re.compile(r"(?<!\S)(?:\[[^\s\[\]]*\]|!sil)(?!\S)", re.IGNORECASE)
_CLOSER = re.compile(r"</|(?<!\S)>")
_OPENER = re.compile(r"<[^\s<>/][^\s<>]*>")


def spoken_words(written: str) -> list[str]:
    """Drop events and flags, and complete truncated words: `[rire] *une cham(bre)` gives `une chambre`."""
    text = " ".join(_EVENT_OR_BRACKET.sub(" ", unicodedata.normalize("NFC", written)).split())
    return _FLAGS.sub("", _DETACHED_APOSTROPHE.sub("", text)).split()


def without_noises(tagged: str) -> str:
    """Take marks such as `<unk>` and `[noise]` out of a toolkit's text, and leave its concepts."""
    tagged = unicodedata.normalize("NFC", tagged)
    if len(_OPENER.findall(tagged)) > len(_CLOSER.findall(tagged)):
        tagged = _NOISE_TAG.sub(lambda mark: mark[0] if f"</{mark[0][1:]}" in tagged else " ", tagged)
    return _NOISE_WORD.sub(" ", tagged)
