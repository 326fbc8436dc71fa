"""An exported graph's convolutions in INT8."""

import logging
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from torch import nn

from ..core.arrays import Floats
from ..networks.segmenter import LEVEL_SPREAD, MEAN_LEVEL

QUANTIZED = ("Conv", "Relu", "Add", "Resize")
IN_FLOAT = ("branches", "gate", "light_map", "context", "tower", "head")
"""Parts of the names of nodes that are small, or sensitive: bytes would clip the peaks that become scores."""
CONVOLUTIONS_ONLY = ("attention", "masks")
"""Their convolutions take bytes and give floats."""
STACK = 4
"""A range is the mean of the extremes in so many images. One image seldom has damage, and all have outliers."""


def quantized_layers(network: nn.Module) -> list[nn.Conv2d]:
    return [
        layer for name, layer in network.named_modules() if isinstance(layer, nn.Conv2d) and not _has(name, IN_FLOAT)
    ]


def quantized(graph: bytes, calibration: Sequence[dict[str, Floats]]) -> bytes:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Read when the library loads.
    from onnxruntime import quantization

    model = onnx.load_from_string(graph)
    ports = [port.name for port in model.graph.input]
    stacks = (calibration[start : start + STACK] for start in range(0, len(calibration), STACK))
    feeds = (
        {name: stack[0][name] if name == "strength" else np.hstack([each[name] for each in stack]) for name in ports}
        for stack in stacks
    )

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, Floats] | None:
            return next(feeds, None)

    nodes = [node for node in model.graph.node if node.op_type in QUANTIZED and not _has(node.name, IN_FLOAT)]
    nodes = [node for node in nodes if node.op_type == "Conv" or not _has(node.name, CONVOLUTIONS_ONLY)]
    options = {"OpTypesToExcludeOutputQuantization": ["Conv"], "CalibMovingAverage": True}
    if calibration[0]["image"].dtype == np.uint8:  # The image's own levels.
        levels = {"scale": np.array(1 / LEVEL_SPREAD, np.float32), "zero_point": np.array(MEAN_LEVEL, np.uint8)}
        options["TensorQuantOverrides"] = {nodes[0].input[0]: [levels]}
    logging.disable(logging.WARNING)  # It advises steps that a graph from torch does not need.
    try:
        with tempfile.TemporaryDirectory() as scratch:
            quantization.quantize_static(
                model,
                path := Path(scratch, "graph.onnx"),
                Reader(),
                nodes_to_quantize=[node.name for node in nodes],
                activation_type=quantization.QuantType.QUInt8,
                per_channel=True,
                reduce_range=True,
                extra_options=options,
            )
            return path.read_bytes()
    finally:
        logging.disable(logging.NOTSET)


def _has(name: str, parts: Sequence[str]) -> bool:
    return any(part in name for part in parts)
