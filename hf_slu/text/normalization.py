"""The one normalisation that training and scoring apply to words."""

import re
import unicodedata

from hf_slu.text.tagged import TaggedText


def normalize_word(word: str, language: str | None = None) -> tuple[str, ...]:
    """Give the spoken words that one written word stands for."""
    return tuple(re.findall(r"[\w'*]+", unicodedata.normalize("NFKC", word).lower().replace("’", "'")))


def normalize(text: TaggedText, language: str | None = None) -> TaggedText:
    return text.reword(normalize_word(word, language) for word in text.words)
