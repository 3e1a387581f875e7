"""Everything that a stage needs to go on after it was stopped, in one file that is whole or absent."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from hf_slu.errors import SLUError, loading
from hf_slu.files import atomic_path
from hf_slu.model.network import SLUForCTC

FORMAT_VERSION = 1


@dataclass
class Progress:
    """`best` holds the fields of the best `Validation` so far, and its `epoch`."""

    updates: int = 0
    skipped: int = 0
    skipped_in_a_row: int = 0
    loss_sum: float = 0.0
    loss_count: int = 0
    best: dict[str, Any] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)


def changing_weights(network: SLUForCTC) -> dict[str, Tensor]:
    """Copy the weights that training can change, which leaves out a frozen encoder."""
    frozen = {name for name, parameter in network.named_parameters() if not parameter.requires_grad}
    return {
        name: value.to("cpu", copy=True) for name, value in network.state_dict().items() if name not in frozen
    }


def save_checkpoint(path: Path, network: SLUForCTC, progress: Progress, **stateful: Any) -> None:
    state = {name: part.state_dict() for name, part in stateful.items() if part is not None}
    state |= {
        "format_version": FORMAT_VERSION,
        "weights": changing_weights(network),
        "progress": vars(progress),
    }
    try:
        with atomic_path(path) as draft, draft.open("wb") as stream:
            torch.save(state, stream)
            stream.flush()
            os.fsync(stream.fileno())
    except (OSError, RuntimeError) as error:  # torch reports a failed write as a RuntimeError.
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        raise SLUError(
            f"cannot write {path} ({cause}); the last checkpoint is whole, so the same command resumes"
        ) from error


def load_checkpoint(path: Path, network: SLUForCTC, **stateful: Any) -> Progress:
    with loading(path):
        state = torch.load(path, map_location="cpu", weights_only=True)
    if state["format_version"] > FORMAT_VERSION:
        raise SLUError(f"{path} has format version {state['format_version']}; upgrade hf_slu to resume it")
    network.load_state_dict(state["weights"], strict=False)
    for name, part in stateful.items():
        if part is not None and name in state:
            part.load_state_dict(state[name])
    return Progress(**state["progress"])
