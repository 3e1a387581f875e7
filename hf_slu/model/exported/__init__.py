"""The network as an ONNX graph: building it, making it int8, and running it."""

GRAPH_FILE = "model.onnx"
WEIGHTS_FILE = "model.onnx.data"
