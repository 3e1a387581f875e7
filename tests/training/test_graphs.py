"""With no GPU, a stand-in keeps the rules of CUDA graphs: recording runs nothing, replaying no Python."""

from contextlib import contextmanager

import pytest
import torch
from safetensors.torch import load_file
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import hf_slu
from hf_slu.training.graphs import fixed_length
from hf_slu.training.loop import Trainer
from tones import NETWORK

# A GPU's CTC gradient is not deterministic, and Adam magnifies small differences.
TOLERANCE = {"atol": 1e-2 if torch.cuda.is_available() else 2e-4, "rtol": 1e-3}


class StandInGraph(TorchDispatchMode):
    replays = 0

    def __init__(self):
        super().__init__()
        self.kernels, self.overwritten = [], []

    def __torch_dispatch__(self, kernel, types, args=(), kwargs=None):
        assert kernel is not torch.ops.aten._local_scalar_dense.default, "a graph cannot wait for a value"
        if kernel._schema.is_mutable:
            self.overwritten += [
                (tensor.detach(), tensor.detach().clone()) for tensor in tree_leaves(args[0])
            ]
        outputs = kernel(*args, **kwargs or {})
        if not kernel.is_view:
            self.kernels.append((kernel, args, kwargs or {}, outputs))
        return outputs

    def replay(self):
        StandInGraph.replays += 1
        for kernel, args, kwargs, outputs in self.kernels:
            with torch.no_grad():
                for fixed, new in zip(
                    tree_leaves(outputs), tree_leaves(kernel(*args, **kwargs)), strict=True
                ):
                    if fixed is not None and fixed is not new:
                        fixed.data.copy_(new)

    def pool(self):
        return None


@contextmanager
def stand_in_recording(graph, *settings):
    with graph:
        yield
    for tensor, before in reversed(graph.overwritten):
        tensor.data.copy_(before)


def out_of_memory(graph, *settings):
    raise torch.OutOfMemoryError("no room")


def trained_weights(corpus, folder, replayed):
    stage = {"epochs": 4, "batch_size": 4, "accumulation": 2, "learning_rate": 1e-3}
    network = NETWORK | {"hidden_size": 8, "num_hidden_layers": 2}
    with pytest.MonkeyPatch.context() as patch, torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        patch.setattr(Trainer, "_can_use_lanes", lambda self: False)
        patch.setattr(Trainer, "_can_replay", lambda self: replayed)
        hf_slu.train(
            {"network": network, "stages": [stage], "mixed_precision": "no"}, data=corpus, output=folder
        )
    return load_file(folder / "model.safetensors")


def test_replayed_graphs_train_the_same_weights_as_plain_passes(small_corpus, tmp_path, monkeypatch, caplog):
    plain = trained_weights(small_corpus, tmp_path / "plain", replayed=False)
    if not torch.cuda.is_available():
        monkeypatch.setattr(torch.cuda, "CUDAGraph", StandInGraph)
        monkeypatch.setattr(torch.cuda, "graph", stand_in_recording)
    replayed = trained_weights(small_corpus, tmp_path / "replayed", replayed=True)
    torch.testing.assert_close(replayed, plain, **TOLERANCE)
    assert "without CUDA graphs" not in caplog.text
    assert torch.cuda.is_available() or StandInGraph.replays > 20

    monkeypatch.setattr(torch.cuda, "graph", out_of_memory)
    unrecorded = trained_weights(small_corpus, tmp_path / "unrecorded", replayed=True)
    torch.testing.assert_close(unrecorded, plain, **TOLERANCE)
    assert "without CUDA graphs: no room" in caplog.text


def test_half_a_minute_of_frames_needs_few_lengths_and_little_padding():
    lengths = {frames: fixed_length(frames) for frames in range(1, 3001)}
    assert len(set(lengths.values())) <= 28
    assert all(frames <= length <= max(1.25 * frames, frames + 16) for frames, length in lengths.items())
