"""A module's weights in a safetensors file."""

from pathlib import Path
from typing import TypeVar

import safetensors.torch
from torch import nn

from hf_slu.errors import loading

Module = TypeVar("Module", bound=nn.Module)


def save_weights(module: nn.Module, path: Path) -> None:
    # Copies, because the format refuses tensors that share memory, as an LSTM's and tied ones may.
    tensors = {name: tensor.cpu().contiguous().clone() for name, tensor in module.state_dict().items()}
    path.write_bytes(safetensors.torch.save(tensors))


def load_weights(module: Module, path: Path) -> Module:
    """Fill a module of the shape that was saved, and give it back in evaluation mode."""
    with loading(path):
        module.load_state_dict(safetensors.torch.load_file(path))
    return module.eval()
