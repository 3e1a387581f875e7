"""The optional vector that is joined to every frame of an utterance: its speaker, or the dialogue so far."""

import json
import zlib
from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hf_slu.errors import SLUError
from hf_slu.text.normalization import normalize
from hf_slu.text.tagged import TaggedText

Vector = NDArray[np.float32]

PROMPT_FIELD = "prompt"
PROMPT_VECTOR_SIZE = 256


def utterance_vector(row: Mapping[str, Any], field: str, size: int | None = None) -> Vector:
    """Read `field` of a row as a unit vector. The operator's `prompt` is text, and may be absent."""
    if field == PROMPT_FIELD:
        vector = _bag_of_words(str(row.get(field) or ""))
    else:
        vector = _numbers(row.get(field), field)
    if size is not None and len(vector) != size:
        raise SLUError(f"{field} has {len(vector)} numbers, and the model takes {size}")
    return vector / (np.linalg.norm(vector) or np.float32(1))


def _bag_of_words(prompt: str) -> Vector:
    """Hash words and word pairs, so that there is no vocabulary to fit or to store."""
    words = normalize(TaggedText.repair(prompt)).words
    buckets = [
        zlib.crc32(term.encode()) % PROMPT_VECTOR_SIZE for term in (*words, *map(" ".join, pairwise(words)))
    ]
    return np.bincount(np.array(buckets, dtype=int), minlength=PROMPT_VECTOR_SIZE).astype(np.float32)


def _numbers(cell: Any, field: str) -> Vector:
    try:
        vector = np.array(json.loads(cell) if isinstance(cell, str) else cell, dtype=np.float32)
    except (TypeError, ValueError):
        vector = np.empty(0, np.float32)
    if vector.ndim != 1 or not vector.size or not np.isfinite(vector).all():
        raise SLUError(f"the model needs {field}, a list of numbers, in each row")
    return vector
