"""An exported network, which ONNX Runtime runs behind the call of `SLUForCTC`."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from hf_slu.errors import SLUError, first_line
from hf_slu.extras import needs_extra
from hf_slu.files import PathLike
from hf_slu.model.configuration import SLUConfig
from hf_slu.model.exported import GRAPH_FILE, WEIGHTS_FILE
from hf_slu.model.network import SLUForCTC
from hf_slu.model.part_folders import copy_parts
from hf_slu.model_folder import fetch

with needs_extra("onnx", "an exported model"):
    import onnxruntime

_FATAL_ONLY = 4


class ExportedForCTC(SLUForCTC):
    """It runs on the CPU, with as many threads as PyTorch had when it was loaded, and cannot be trained."""

    device = torch.device("cpu")
    dtype = torch.float32

    def __init__(self, config: SLUConfig, graph_file: Path) -> None:
        PreTrainedModel.__init__(self, config)
        self.graph_file, self.session = graph_file, _open(graph_file)
        self.home, self.part_folders = None, {}
        self.eval()

    @classmethod
    def load(cls, source: PathLike, config: SLUConfig, options: Mapping[str, Any]) -> "ExportedForCTC":
        """`options` are those of `from_pretrained`."""
        folder = fetch(source, (GRAPH_FILE, WEIGHTS_FILE), **options).absolute()
        for name in (GRAPH_FILE, WEIGHTS_FILE):
            if not (folder / name).is_file():
                raise SLUError(f"the exported model's {name} is missing")
        config.name_or_path = source
        return cls(config, folder / GRAPH_FILE)

    def save_pretrained(self, save_directory: PathLike, push_to_hub: bool = False, **options: Any) -> None:
        self.config.save_pretrained(save_directory)
        copy_parts(self.part_folders, save_directory, self.home)
        if Path(save_directory).resolve() != self.graph_file.parent.resolve():
            for name in (GRAPH_FILE, WEIGHTS_FILE):
                # A network that is running from the old file has it mapped in memory.
                Path(save_directory, name).unlink(missing_ok=True)
                shutil.copyfile(self.graph_file.with_name(name), Path(save_directory, name))
        if push_to_hub:
            self.push_saved(save_directory, options)

    def num_parameters(self, *args: Any, **kwargs: Any) -> int:
        return int(self.session.get_modelmeta().custom_metadata_map["parameters"])

    def _compute(
        self, features: Tensor, lengths: Tensor, vectors: Tensor | None, encoded: bool, keep_states: bool
    ) -> tuple[Tensor, Tensor, Sequence[Tensor]]:
        if encoded:
            raise SLUError("an exported model takes features, not its front end's outputs")
        layers = range(self.config.num_hidden_layers + 1 if keep_states else 0)
        wanted = ["logit_lengths", "logits", *(f"hidden_states.{layer}" for layer in layers)]
        if self.config.encoder_config is None:
            frames, logits, *states = self._run(
                wanted, input_features=features, lengths=lengths, vectors=vectors
            )
            return logits, frames, states
        clips = [
            self._run(
                wanted,
                input_features=features[None, row, :length],
                vectors=None if vectors is None else vectors[None, row],
            )
            for row, length in enumerate(lengths.tolist())
        ]
        counts, *outputs = ([each[0] for each in output] for output in zip(*clips, strict=True))
        logits, *states = (nn.utils.rnn.pad_sequence(output, batch_first=True) for output in outputs)
        return logits, torch.stack(counts), states

    def _run(self, wanted: Sequence[str], **inputs: Tensor | None) -> list[Tensor]:
        arrays = {name: tensor.numpy(force=True) for name, tensor in inputs.items() if tensor is not None}
        return [torch.from_numpy(output) for output in self.session.run(wanted, arrays)]


def _open(graph_file: Path) -> onnxruntime.InferenceSession:
    """The runtime itself refuses weights outside the graph's folder."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = _FATAL_ONLY
    # With clips of many lengths, these would keep a plan for each and hundreds of unused megabytes.
    options.enable_mem_pattern = options.enable_cpu_mem_arena = False
    options.add_session_config_entry("session.force_spinning_stop", "1")  # The search needs the cores next.
    try:
        return onnxruntime.InferenceSession(graph_file, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its errors share no other base class.
        raise SLUError(f"{GRAPH_FILE} cannot be loaded: {first_line(error)}") from error
