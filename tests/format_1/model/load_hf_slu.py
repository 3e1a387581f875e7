"""Registers the installed hf_slu package with Transformers."""

from hf_slu import SLUConfig, SLUFeatureExtractor, SLUForCTC, SLUProcessor, SLUTokenizer
