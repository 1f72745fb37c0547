"""A trained detector to one ONNX graph, its settings and its model card."""
