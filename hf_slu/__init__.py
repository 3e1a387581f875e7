"""End-to-end spoken language understanding for Hugging Face Transformers."""

import importlib
from typing import Any

import wrapt

from hf_slu.errors import SLUError

_REGISTRATION = "hf_slu.inference.registration"
_CLASSES = ("SLUConfig", "SLUFeatureExtractor", "SLUForCTC", "SLUPipeline", "SLUProcessor", "SLUTokenizer")
_FUNCTIONS = (
    "adapt",
    "calibrate",
    "export",
    "lm",
    "load_metric",
    "predict",
    "prepare",
    "publish",
    "report",
    "score",
    "synthesize",
    "train",
    "train_tagger",
    "train_themes",
    "word_errors",
)

__all__ = ["SLUError", *_CLASSES, *_FUNCTIONS]


def __getattr__(name: str) -> Any:
    """Load each export at its first use, since importing Transformers takes seconds."""
    if name in _CLASSES:
        return getattr(importlib.import_module(_REGISTRATION), name)
    if name in _FUNCTIONS:
        return getattr(importlib.import_module(f"hf_slu.workflows.{name}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


wrapt.register_post_import_hook(lambda _: importlib.import_module(_REGISTRATION), "transformers")
