"""An ONNX graph under construction. Its weights stay arrays until saved, since protobuf stops at 2 GB."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from hf_slu.model.exported import GRAPH_FILE, WEIGHTS_FILE

OPSET = 18
RUNTIME_DOMAIN = "com.microsoft"

Operand = str | np.ndarray | np.generic | Sequence[int] | int
"""The name of a value, or a constant."""

_IR_VERSION = 8
_PAGE_BYTES = 4096


class Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: dict[str, np.ndarray] = {}
        self._inputs: list[ValueInfoProto] = []
        self._outputs: list[ValueInfoProto] = []
        self._numbers = count()

    def input(self, name: str, kind: int, shape: Sequence[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def output(self, name: str, value: str, kind: int, shape: Sequence[int | str]) -> None:
        self.alias(name, value)
        self._outputs.append(helper.make_tensor_value_info(name, kind, shape))

    def alias(self, name: str, value: str) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))

    def add(self, operator: str, *operands: Operand, **attributes: Any) -> str:
        """Add a node, and give the name of its result."""
        result = f"{operator}.{next(self._numbers)}"
        inputs = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        self.nodes.append(helper.make_node(operator, inputs, [result], result, **attributes))
        return result

    def save(self, folder: Path, metadata: Mapping[str, str]) -> None:
        used = dict.fromkeys(name for node in self.nodes for name in node.input if name in self.weights)
        tensors = self._write_weights(used, folder / WEIGHTS_FILE)
        domains = [helper.make_opsetid("", OPSET)]
        if any(node.domain == RUNTIME_DOMAIN for node in self.nodes):
            domains.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))
        graph = helper.make_graph(self.nodes, "hf_slu", self._inputs, self._outputs, tensors)
        model = helper.make_model(
            graph, opset_imports=domains, ir_version=_IR_VERSION, producer_name="hf_slu"
        )
        helper.set_model_props(model, dict(metadata))
        onnx.save(model, folder / GRAPH_FILE)

    def _constant(self, value: Operand) -> str:
        name = f"constant.{next(self._numbers)}"
        self.weights[name] = np.asarray(value)
        return name

    def _write_weights(self, names: Iterable[str], path: Path) -> list[TensorProto]:
        """Small weights go in the graph, where shapes are inferred from them."""
        tensors = []
        with path.open("wb") as file:
            for name in names:
                if (array := self.weights[name]).nbytes < _PAGE_BYTES:
                    tensors.append(numpy_helper.from_array(array, name))
                    continue
                file.write(bytes(-file.tell() % _PAGE_BYTES))  # So that the runtime can map them.
                place = {"location": path.name, "offset": file.tell(), "length": array.nbytes}
                file.write(np.ascontiguousarray(array).data)
                tensors.append(
                    TensorProto(
                        name=name,
                        dims=array.shape,
                        data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
                        data_location=TensorProto.EXTERNAL,
                        external_data=[{"key": key, "value": str(value)} for key, value in place.items()],
                    )
                )
        return tensors


def attributes_of(node: NodeProto) -> dict[str, Any]:
    return {attribute.name: helper.get_attribute_value(attribute) for attribute in node.attribute}
