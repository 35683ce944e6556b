"""OpenVINO, imported without its telemetry, and shorthand for its operations."""

import sys
from typing import Any, TypeAlias

import numpy as np

# Importing openvino sends a usage event, unless this package is missing.
sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]

import openvino as ov  # noqa: E402
import openvino.opset13 as ops  # noqa: E402

__all__ = ["Node", "constant", "ops", "ov", "reshape"]

Node: TypeAlias = Any


def constant(value: Any) -> Node:
    return ops.constant(np.asarray(value, np.float32))


def reshape(x: Node, *shape: int) -> Node:
    """A size of 0 keeps that dimension's size."""
    return ops.reshape(x, list(shape), special_zero=True)
