"""The network's graph. Our own layers are written out node by node; a pretrained encoder is traced."""

import io
import warnings
from typing import Any, cast

import numpy as np
import onnx
import torch
from onnx import TensorProto
from torch import Tensor, nn

from hf_slu.errors import SLUError, first_line
from hf_slu.model.exported.graph import OPSET, Graph, attributes_of
from hf_slu.model.exported.int8 import to_int8
from hf_slu.model.front_ends import LARGEST_ACTIVATION, Convolutions, PretrainedEncoder
from hf_slu.model.layers import BidirectionalLayer
from hf_slu.model.network import SLUForCTC

_FLOAT, _INTEGER = TensorProto.FLOAT, TensorProto.INT64
_SWAP_BATCH_AND_TIME = (1, 0, 2)
# PyTorch's gates are input, forget, cell and output; those of ONNX are input, output, forget and cell.
_GATE_ORDER = [0, 3, 1, 2]


@torch.no_grad()
def build_graph(network: SLUForCTC, example: Tensor, int8: bool) -> Graph:
    """`example` is the features of one clip. A graph with an encoder takes one clip at a time."""
    config, graph, front_end = network.config, Graph(), network.front_end
    batch = "batch" if isinstance(front_end, Convolutions) else 1
    features = graph.input("input_features", _FLOAT, [batch, "time", example.shape[1]])
    if isinstance(front_end, Convolutions):
        states, lengths = _convolutions(graph, front_end, features, graph.input("lengths", _INTEGER, [batch]))
    else:
        states = _traced(graph, front_end, features, example)
        lengths = graph.add("Shape", states, start=1, end=2)
    graph.output("hidden_states.0", states, _FLOAT, [batch, "steps", front_end.output_size])

    if config.vector_size:
        vectors = graph.add("Unsqueeze", graph.input("vectors", _FLOAT, [batch, config.vector_size]), [1])
        shape = graph.add("Concat", graph.add("Shape", states, end=2), [1], axis=0)
        states = graph.add("Concat", states, graph.add("Expand", vectors, shape), axis=2)
    for depth, layer in enumerate(network.layers):
        update = _recurrent(graph, cast(BidirectionalLayer, layer), states, lengths)
        states = graph.add("Add", states, update) if config.residual and depth else update
        graph.output(f"hidden_states.{depth + 1}", states, _FLOAT, [batch, "steps", config.hidden_size])
    if int8:  # The head stays in float: it takes no time, and its errors would go straight to the scores.
        to_int8(graph, isinstance(front_end, Convolutions))

    products = graph.add("MatMul", states, _array(network.head.weight.T))
    logits = graph.add("Add", products, _array(network.head.bias))
    logits = graph.add("Reshape", logits, [0, -1, config.vocab_size])
    graph.output("logits", logits, _FLOAT, [batch, "frames", config.vocab_size])
    graph.output("logit_lengths", graph.add("Mul", lengths, config.frames_per_step), _INTEGER, [batch])
    return graph


def _convolutions(graph: Graph, front_end: Any, features: str, lengths: str) -> tuple[str, str]:
    maps = _masked(graph, graph.add("Unsqueeze", features, [1]), lengths, time_axis=2, axes=4)
    for convolution, norm in zip(front_end.convolutions, front_end.norms, strict=True):
        scale, shift = norm.scale_and_shift()
        kernel = _array(convolution.weight * scale[:, None, None, None])
        stride = convolution.stride
        maps = graph.add("Conv", maps, kernel, _array(shift), strides=stride, pads=convolution.padding * 2)
        maps = graph.add("Clip", maps, np.float32(0), np.float32(LARGEST_ACTIVATION))
        lengths = graph.add("Div", graph.add("Add", lengths, stride[0] - 1), stride[0])
        maps = _masked(graph, maps, lengths, time_axis=2, axes=4)
    return graph.add("Reshape", graph.add("Transpose", maps, perm=(0, 2, 3, 1)), [0, 0, -1]), lengths


def _recurrent(graph: Graph, layer: BidirectionalLayer, states: str, lengths: str) -> str:
    def both_ways(name: str) -> Tensor:
        weights = torch.stack([lstm.get_parameter(name) for lstm in (layer.forwards, layer.backwards)])
        return weights.unflatten(1, (4, -1))[:, _GATE_ORDER].flatten(1, 2)

    directions = graph.add(
        "LSTM",
        graph.add("Transpose", states, perm=_SWAP_BATCH_AND_TIME),
        _array(both_ways("weight_ih_l0")),
        _array(both_ways("weight_hh_l0")),
        _array(torch.cat([both_ways("bias_ih_l0"), both_ways("bias_hh_l0")], 1)),
        graph.add("Cast", lengths, to=TensorProto.INT32),
        hidden_size=layer.forwards.hidden_size,
        direction="bidirectional",
    )
    summed = graph.add("Add", *(graph.add("Gather", directions, way, axis=1) for way in (0, 1)))
    scale, shift = map(_array, layer.norm.scale_and_shift())
    normalised = graph.add("Add", graph.add("Mul", summed, scale), shift)
    states = graph.add("Transpose", normalised, perm=_SWAP_BATCH_AND_TIME)
    return _masked(graph, states, lengths, time_axis=1, axes=3)


def _masked(graph: Graph, states: str, lengths: str, time_axis: int, axes: int) -> str:
    time = graph.add("Gather", graph.add("Shape", states), time_axis)
    is_real = graph.add("Less", graph.add("Range", 0, time, 1), graph.add("Unsqueeze", lengths, [1]))
    mask = graph.add("Unsqueeze", is_real, [axis for axis in range(1, axes) if axis != time_axis])
    return graph.add("Mul", states, graph.add("Cast", mask, to=_FLOAT))


class _OneClip(nn.Module):
    def __init__(self, front_end: PretrainedEncoder) -> None:
        super().__init__()
        self.front_end = front_end

    def forward(self, features: Tensor) -> Tensor:
        return self.front_end.encode(features[0])[None]


def _traced(graph: Graph, front_end: PretrainedEncoder, features: str, example: Tensor) -> str:
    """Trace with TorchScript, which takes seconds where `torch.export` takes minutes.

    A trace may hold for the example's length alone; the check that follows an export tries other lengths.
    """
    module = _OneClip(front_end).eval()
    file = io.BytesIO()
    states = "encoded"
    try:
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                module,
                (example[None],),
                file,  # type: ignore[arg-type]
                dynamo=False,
                opset_version=OPSET,
                export_params=False,
                do_constant_folding=False,
                input_names=[features],
                output_names=[states],
                dynamic_axes={features: {1: "time"}},
            )
    except RuntimeError as error:
        raise SLUError(f"its encoder cannot be exported: {first_line(error)}") from error
    traced = onnx.load_from_string(file.getvalue()).graph
    weights = module.state_dict()
    graph.weights |= {each.name: _array(weights[each.name]) for each in traced.input if each.name != features}
    for node in traced.node:
        if node.op_type == "Transpose" and node.input[0] in graph.weights:
            graph.weights[node.output[0]] = graph.weights[node.input[0]].transpose(
                attributes_of(node)["perm"]
            )
        else:
            graph.nodes.append(node)
    return states


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.numpy(force=True)
