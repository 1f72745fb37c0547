"""A detector in PyTorch to the bytes of its ONNX graph."""

import io
import tempfile
import warnings
from collections.abc import Mapping

import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper

from training.detector import INPUTS, OUTPUTS, Detector
from training.evidence import COLUMNS, Constants
from training.weights import LARGE, quantise
from training.windows import SPAN

OPSET = 17
VARYING = ("audio", "held", "places", "rows", "segments", "next_held", "next_places", "next_rows")


def constants_of(values: Mapping[str, float]) -> Constants:
    return Constants(**{name: torch.tensor([float(value)]) for name, value in values.items()})


def _store_small(graph: onnx.GraphProto) -> None:
    """Stores in 8 bits each matrix that loses nothing by it. The runtime widens them again as it loads.

    Computing stays in 32 bits: 8-bit kernels give different results on WebAssembly, x86 and ARM.
    """
    for stored in list(graph.initializer):
        matrix = torch.tensor(numpy_helper.to_array(stored))
        if matrix.dtype != torch.float32 or matrix.ndim < 2 or matrix.numel() < LARGE:
            continue
        for axis in (0, matrix.ndim - 1):  # export transposes some matrices
            whole, scale = quantise(matrix, axis)
            if ((whole * scale - matrix).abs() <= 1e-4 * scale).all():
                small, factor, wide = (f"{stored.name}/{part}" for part in ("int8", "scale", "wide"))
                graph.node.insert(0, helper.make_node("Mul", [wide, factor], [stored.name]))
                graph.node.insert(0, helper.make_node("Cast", [small], [wide], to=onnx.TensorProto.FLOAT))
                graph.initializer.remove(stored)
                graph.initializer.extend(
                    [numpy_helper.from_array(whole.numpy(), small), numpy_helper.from_array(scale.numpy(), factor)]
                )
                break


def _simplified(model: onnx.ModelProto) -> onnx.ModelProto:
    """With onnxruntime's portable rewrites done once here, and not at every start."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    with tempfile.TemporaryDirectory() as scratch:
        options.optimized_model_filepath = f"{scratch}/model.onnx"
        onnxruntime.InferenceSession(model.SerializeToString(), options, ["CPUExecutionProvider"])
        model.graph.CopyFrom(onnx.load(options.optimized_model_filepath).graph)
    return model


def trace(module: torch.nn.Module, example: tuple[torch.Tensor, ...], **names: object) -> onnx.ModelProto:
    """By tracing, which alone can follow sizes that depend on the data. The parity suite checks the result."""
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(module.eval(), example, file, opset_version=OPSET, dynamo=False, **names)  # type: ignore[arg-type]
    return onnx.load_from_string(file.getvalue())


def export_graph(detector: Detector, constants: Mapping[str, float]) -> bytes:
    audio = torch.randn(3 * SPAN, generator=torch.Generator().manual_seed(0))
    state = audio[:SPAN].clone(), torch.arange(SPAN + 1), torch.ones(COLUMNS)
    model = trace(
        detector,
        (audio, torch.ones(1), *state, *constants_of(constants)),
        input_names=INPUTS,
        output_names=OUTPUTS,
        dynamic_axes={name: {0: f"{name}_count"} for name in VARYING},
    )
    _store_small(_simplified(model).graph)
    onnx.checker.check_model(model)
    graph: bytes = model.SerializeToString()
    return graph
