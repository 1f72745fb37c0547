"""PyTorch against onnxruntime against a real browser, by length group."""
