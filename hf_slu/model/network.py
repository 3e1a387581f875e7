"""The one network: a front end, bLSTM layers and a CTC head."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.utils import ModelOutput
from transformers.utils.hub import resolve_revision

from hf_slu.errors import SLUError
from hf_slu.files import PathLike
from hf_slu.model.configuration import InstalledCode, SLUConfig
from hf_slu.model.front_ends import Convolutions, PretrainedEncoder
from hf_slu.model.layers import BidirectionalLayer, Dropout, MaskedBatchNorm, length_mask
from hf_slu.model.part_folders import copy_parts, find_home
from hf_slu.model_folder import hub_options, part_folders, share_weights

IGNORED_LABEL = -100
_IMPOSSIBLE_LOGIT = -1e4


@dataclass
class SLUOutput(ModelOutput):
    """`logits` is (batch, frames, symbols), of which `lengths` frames are real.

    `hidden_states` holds the front end's output, then each bLSTM layer's.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None
    lengths: Tensor | None = None
    hidden_states: tuple[Tensor, ...] | None = None


class SLUForCTC(InstalledCode, PreTrainedModel):
    """Writes words and concept markers together. A clip's result does not depend on its batch."""

    config_class = SLUConfig
    main_input_name = "input_features"
    input_modalities = "audio"
    _supports_sdpa = True

    def __init__(self, config: SLUConfig) -> None:
        super().__init__(config)
        if config.exported:
            raise SLUError("an exported model cannot be trained; start from the model that it is a copy of")
        self.front_end = (
            Convolutions(config)
            if config.encoder_config is None
            else PretrainedEncoder.from_config(config.encoder_config)
        )
        sizes = [self.front_end.output_size + config.vector_size]
        sizes += [config.hidden_size] * config.num_hidden_layers
        self.layers = nn.ModuleList(BidirectionalLayer(size, config.hidden_size) for size in sizes[:-1])
        self.dropout = Dropout(config.dropout)
        self.head = nn.Linear(sizes[-1], config.frames_per_step * config.vocab_size)
        self.home: Path | None = None
        self.part_folders: dict[str, Path] = {}
        self.post_init()

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: PathLike, *args: Any, **kwargs: Any) -> Any:
        """Also find the fitted parts, since `pipeline()` tells only the model where it came from."""
        source = pretrained_model_name_or_path
        kwargs["revision"] = resolve_revision(source, **hub_options(kwargs))
        if not isinstance(config := kwargs.get("config"), SLUConfig):
            subfolder = kwargs.get("subfolder") or ""
            config = SLUConfig.from_pretrained(source, subfolder=subfolder, **hub_options(kwargs))
        if config.exported:
            from hf_slu.model.exported.runtime import ExportedForCTC

            network = ExportedForCTC.load(source, config, kwargs)
            report = {}
        else:
            network, report = super().from_pretrained(
                source, *args, **kwargs | {"use_safetensors": True, "output_loading_info": True}
            )
        if report.get("missing_keys"):  # Transformers would make them up at random.
            raise SLUError(f"the model's weights lack {', '.join(sorted(report['missing_keys'])[:3])}")
        network.home = find_home(source, network.config.parts, kwargs)
        network.part_folders = part_folders(network.home, network.config.parts)
        return (network, report) if kwargs.get("output_loading_info") else network

    def save_pretrained(self, save_directory: PathLike, **kwargs: Any) -> None:
        copy_parts(self.part_folders, save_directory, self.home)
        super().save_pretrained(save_directory, **kwargs)
        share_weights(save_directory)

    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, nn.Conv2d | nn.LSTM | nn.Linear):
            module.reset_parameters()
        elif isinstance(module, MaskedBatchNorm):
            super()._init_weights(module)

    def forward(
        self,
        input_features: Tensor,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        vectors: Tensor | None = None,
        encoded: bool = False,
        output_hidden_states: bool = False,
        **unused: Any,
    ) -> SLUOutput:
        """Score each symbol at each frame.

        Args:
            input_features: (batch, time, bins), padded on the right.
            attention_mask: (batch, time), 1 on real frames.
            labels: (batch, symbols), padded with -100 or the blank. The loss is the mean over symbols.
            vectors: (batch, config.vector_size), for a model that takes a vector for each utterance.
            encoded: Whether `input_features` are already the front end's outputs.
        """
        if attention_mask is None:
            attention_mask = torch.ones_like(input_features[..., 0], dtype=torch.long)
        if self.config.vector_size and vectors is None:
            raise SLUError(f"this model needs `vectors`, made from each row's {self.config.vector_field}")
        logits, lengths, hidden_states = self._compute(
            input_features.to(self.dtype),
            attention_mask.long().sum(1),
            vectors.to(self.dtype) if vectors is not None and self.config.vector_size else None,
            encoded,
            output_hidden_states,
        )
        logits = self._blank_out_padding(logits, lengths)
        return SLUOutput(
            loss=None if labels is None else self.loss(logits, lengths, labels),
            logits=logits,
            lengths=lengths,
            hidden_states=tuple(hidden_states) if output_hidden_states else None,
        )

    def _compute(
        self, features: Tensor, lengths: Tensor, vectors: Tensor | None, encoded: bool, keep_states: bool
    ) -> tuple[Tensor, Tensor, Sequence[Tensor]]:
        """Give the logits, their lengths and the hidden states."""
        states, lengths = (features, lengths) if encoded else self.front_end(features, lengths)
        mask = length_mask(lengths, states.shape[1])
        hidden_states = [states] if keep_states else []
        if vectors is not None:
            states = torch.cat([states, vectors[:, None].expand(-1, states.shape[1], -1).to(states.dtype)], 2)
        for depth, layer in enumerate(self.layers):
            update = layer(self.dropout(states), mask)
            states = states + update if self.config.residual and depth else update
            if keep_states:
                hidden_states.append(states)
        logits = self.head(self.dropout(states)).view(len(states), -1, self.config.vocab_size)
        return logits, lengths * self.config.frames_per_step, hidden_states

    def loss(self, logits: Tensor, lengths: Tensor, labels: Tensor) -> Tensor:
        blank = self.config.pad_token_id
        label_lengths = ((labels != IGNORED_LABEL) & (labels != blank)).sum(1)
        log_probs = logits.float().log_softmax(-1).transpose(0, 1)
        total = nn.functional.ctc_loss(
            log_probs, labels.clamp_min(0), lengths, label_lengths, blank=blank, reduction="sum"
        )
        return total / label_lengths.sum().clamp_min(1)

    def _blank_out_padding(self, logits: Tensor, lengths: Tensor) -> Tensor:
        """Code written for other CTC models takes the best symbol of every frame, padded or not."""
        symbols = torch.arange(self.config.vocab_size, device=logits.device)
        only_blank = (symbols != self.config.pad_token_id).to(logits.dtype) * _IMPOSSIBLE_LOGIT
        return torch.where(length_mask(lengths, logits.shape[1])[..., None], logits, only_blank)
