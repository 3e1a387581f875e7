"""Rewrites a graph's large products in int8. Scales are found as it runs, so it needs no calibration data."""

import numpy as np
from onnx import NodeProto

from hf_slu.model.exported.graph import RUNTIME_DOMAIN, Graph, attributes_of
from hf_slu.model.front_ends import LARGEST_ACTIVATION

# Without VNNI, a CPU adds pairs of products in 16 bits, which weights of all 8 bits would overflow.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT, _INPUT_ZERO = 127, np.uint8(128)
# Shorter sums take little time, and have too few terms to average out their rounding.
_FEWEST_TERMS = 16
_FEWEST_CONVOLUTION_TERMS = 2048


def to_int8(graph: Graph, has_own_convolutions: bool) -> None:
    """`has_own_convolutions` says that every 2-D convolution but the first is between two clipped values."""
    nodes, graph.nodes = graph.nodes, []
    for node in nodes:
        weights = graph.weights.get(node.input[1]) if len(node.input) > 1 else None
        if weights is None:
            result = None
        elif node.op_type == "LSTM":
            result = _lstm(graph, node)
        elif node.op_type == "MatMul" and weights.ndim == 2 and len(weights) >= _FEWEST_TERMS:
            result = _product(graph, node.input[0], weights)
        elif node.op_type == "Conv" and weights.ndim == 3:
            result = _pointwise_convolution(graph, node, weights)
        elif node.op_type == "Conv" and has_own_convolutions and weights.shape[1] > 1:
            result = _clipped_convolution(graph, node, weights)
        else:
            result = None
        if result is None:
            graph.nodes.append(node)
        else:
            graph.alias(node.output[0], result)


def _rounded(weights: np.ndarray, axis: int | tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Give int8 weights, and a scale for each output. `axis` is that of the inputs."""
    scales = np.abs(weights).max(axis, keepdims=True) / np.float32(_LARGEST_WEIGHT)
    scales[scales == 0] = 1
    return np.rint(weights / scales).astype(np.int8), scales.squeeze(axis)


def _product(graph: Graph, frames: str, weights: np.ndarray) -> str:
    """Each frame has its own scale, so that an encoder's few huge values do not flatten all the others."""
    peaks = graph.add("ReduceMax", graph.add("Abs", frames), [-1])
    peaks = graph.add("Add", peaks, np.float32(1e-20))
    step = np.float32(1 / _LARGEST_INPUT)
    rounded = graph.add("QuantizeLinear", graph.add("Div", frames, peaks), step, _INPUT_ZERO)
    integers, scales = _rounded(weights, 0)
    products = graph.add(
        "MatMulIntegerToFloat", rounded, integers, step, scales, _INPUT_ZERO, domain=RUNTIME_DOMAIN
    )
    return graph.add("Mul", products, peaks)


def _lstm(graph: Graph, node: NodeProto) -> str:
    states, *matrices, bias, lengths = node.input
    integers, scales = zip(
        *(_rounded(graph.weights[name].swapaxes(1, 2), 1) for name in matrices), strict=True
    )
    zeros = np.zeros_like(scales[0], np.int8)
    no_initial_state = ("", "", "")
    return graph.add(
        "DynamicQuantizeLSTM",
        *(states, *integers, bias, lengths, *no_initial_state, scales[0], zeros, scales[1], zeros),
        domain=RUNTIME_DOMAIN,
        **attributes_of(node),
    )


def _pointwise_convolution(graph: Graph, node: NodeProto, kernel: np.ndarray) -> str | None:
    """Wider ones stay in float: those of wav2vec2 gain no speed in int8, and double its error."""
    settings, (_, inputs, width) = attributes_of(node), kernel.shape
    is_plain = (settings["group"], settings["strides"], settings.get("pads")) == (1, [1], [0, 0])
    if width > 1 or not is_plain or inputs < _FEWEST_TERMS:
        return None
    frames = _product(graph, graph.add("Transpose", node.input[0], perm=(0, 2, 1)), kernel[:, :, 0].T)
    for bias in node.input[2:]:
        frames = graph.add("Add", frames, bias)
    return graph.add("Transpose", frames, perm=(0, 2, 1))


def _clipped_convolution(graph: Graph, node: NodeProto, kernel: np.ndarray) -> str | None:
    if kernel[0].size < _FEWEST_CONVOLUTION_TERMS:
        return None
    step = np.float32(LARGEST_ACTIVATION / 255)
    zero = np.uint8(0)
    integers, scales = _rounded(kernel, (1, 2, 3))
    bias = np.rint(graph.weights[node.input[2]] / (step * scales)).astype(np.int32)
    maps = graph.add("QuantizeLinear", node.input[0], step, zero)
    operands = (maps, step, zero, integers, scales, np.zeros_like(scales, np.int8), step, zero, bias)
    return graph.add(
        "DequantizeLinear", graph.add("QLinearConv", *operands, **attributes_of(node)), step, zero
    )
