"""The feature extractor and the tokenizer as one object."""

from typing import Any

from transformers import BatchFeature, ProcessorMixin

from hf_slu.errors import SLUError
from hf_slu.model.configuration import InstalledCode
from hf_slu.model.feature_extraction import SLUFeatureExtractor
from hf_slu.model.network import IGNORED_LABEL
from hf_slu.model.tokenization import SLUTokenizer


class SLUProcessor(InstalledCode, ProcessorMixin):
    """Prepares the arguments of `SLUForCTC`: features from `audio`, and `labels` from tagged `text`."""

    def __init__(self, feature_extractor: SLUFeatureExtractor, tokenizer: SLUTokenizer) -> None:
        super().__init__(feature_extractor, tokenizer)

    def __call__(
        self,
        audio: Any = None,
        text: str | list[str] | None = None,
        sampling_rate: int | None = None,
        return_tensors: str | None = "pt",
        **unused: Any,
    ) -> BatchFeature:
        if audio is None and text is None:
            raise SLUError("give the processor audio, text or both")
        batch = {} if audio is None else dict(self.feature_extractor(audio, sampling_rate, None))
        if text is not None:
            encoded = self.tokenizer(
                [text] if isinstance(text, str) else text, padding=True, return_tensors="pt"
            )
            is_padding = encoded.attention_mask == 0
            batch["labels"] = encoded.input_ids.masked_fill(is_padding, IGNORED_LABEL).numpy()
        return BatchFeature(batch, tensor_type=return_tensors)

    def decode(self, token_ids: Any, **options: Any) -> Any:
        """Decode frame predictions, in which repeats merge. Pass `group_tokens=False` for labels."""
        return self.tokenizer.decode(token_ids, **{"group_tokens": True} | options)

    def batch_decode(self, sequences: Any, **options: Any) -> list[str]:
        return [self.decode(token_ids, **options) for token_ids in sequences]
