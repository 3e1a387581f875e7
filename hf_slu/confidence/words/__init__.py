"""The probability that each recognised word is right."""

from hf_slu.confidence.words.confidence import WordConfidence
from hf_slu.confidence.words.settings import WordSettings

__all__ = ["WordConfidence", "WordSettings"]
