"""Makes this package's classes known to the Auto classes and to `pipeline()`, when it is imported."""

from typing import Any

from transformers import (
    AutoConfig,
    AutoFeatureExtractor,
    AutomaticSpeechRecognitionPipeline,
    AutoModel,
    AutoModelForCTC,
    AutoProcessor,
    AutoTokenizer,
)
from transformers.pipelines import PIPELINE_REGISTRY

from hf_slu.inference.pipeline import TASK, SLUPipeline
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.feature_extraction import SLUFeatureExtractor
from hf_slu.model.network import SLUForCTC
from hf_slu.model.processing import SLUProcessor
from hf_slu.model.tokenization import SLUTokenizer

__all__ = ["SLUConfig", "SLUFeatureExtractor", "SLUForCTC", "SLUPipeline", "SLUProcessor", "SLUTokenizer"]


class _PipelineForModel(AutomaticSpeechRecognitionPipeline):
    """Gives our pipeline for our models, and Transformers' own, unchanged, for every other."""

    def __new__(cls, model: Any, **kwargs: Any) -> Any:
        chosen = SLUPipeline if isinstance(model.config, SLUConfig) else AutomaticSpeechRecognitionPipeline
        return chosen(model=model, **kwargs)


AutoConfig.register(SLUConfig.model_type, SLUConfig)
AutoModel.register(SLUConfig, SLUForCTC)
AutoModelForCTC.register(SLUConfig, SLUForCTC)
AutoTokenizer.register(SLUConfig, SLUTokenizer)
AutoFeatureExtractor.register(SLUConfig, SLUFeatureExtractor)
AutoProcessor.register(SLUConfig, SLUProcessor)
# `register_pipeline` would log a warning, and make every saved pipeline ask for `trust_remote_code`.
PIPELINE_REGISTRY.supported_tasks[TASK]["impl"] = _PipelineForModel
