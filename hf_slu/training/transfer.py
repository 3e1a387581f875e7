"""A stage's first weights, taken from the model before it."""

import torch
from torch import Tensor

from hf_slu.model.loading import SpeechModel


@torch.no_grad()
def transfer(source: SpeechModel, target: SpeechModel, carry_head: bool) -> None:
    """Keep all that lies below the head. Added layers, and the head unless it is carried, stay new."""
    weights = target.network.state_dict()
    for name, kept in source.network.state_dict().items():
        if name in weights and not name.startswith("head."):
            _fill(weights[name], kept)
    if carry_head:
        _carry_head(source, target)


def _fill(weights: Tensor, kept: Tensor) -> None:
    """Inputs that are new, for an utterance's vector, start with no effect."""
    if weights.shape != kept.shape:
        kept = torch.nn.functional.pad(kept, (0, weights.shape[-1] - kept.shape[-1]))
    weights.copy_(kept)


def _carry_head(source: SpeechModel, target: SpeechModel) -> None:
    """Match output rows by symbol, never by position."""
    old_ids = source.tokenizer.get_vocab()
    shared = [
        (new, old_ids[symbol]) for new, symbol in enumerate(target.tokenizer.symbols) if symbol in old_ids
    ]
    frames = target.network.config.frames_per_step
    for new_head, old_head in zip(
        target.network.head.parameters(), source.network.head.parameters(), strict=True
    ):
        new_rows = new_head.view(frames, target.tokenizer.vocab_size, -1)
        old_rows = old_head.view(frames, source.tokenizer.vocab_size, -1)
        for new, old in shared:
            _fill(new_rows[:, new], old_rows[:, old])
