"""End-to-end spoken language understanding for Hugging Face Transformers."""

import importlib
from typing import Any

from hf_slu.errors import SLUError

# Each export loads at first use, since importing Transformers takes seconds.
_EXPORTS = {
    "prepare": "hf_slu.workflows.prepare",
    "score": "hf_slu.workflows.score",
    "synthesize": "hf_slu.workflows.synthesize",
}

__all__ = ["SLUError", *_EXPORTS]


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_EXPORTS[name]), name)
