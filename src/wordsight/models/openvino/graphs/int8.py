"""Two ways to multiply in int8 with no calibration data.

A few channels of a transformer's activations are far larger than the rest, and one scale for a
whole token would round the rest away.
"""

import math

import numpy as np

from wordsight.models.local.decoding import Floats
from wordsight.models.openvino.compiled import core
from wordsight.models.openvino.library import Node, constant, ops, ov, reshape

ACTIVATION_GROUP = 128
ROTATED_CHANNELS = 32
_ROUNDING_ERROR = 0.0125  # a little more than rounding both factors to 8 bits explains


def grouped(x: Node, weight: Floats) -> Node:
    """OpenVINO gives each group of channels its own scale, inside the product."""
    scale = np.maximum(np.abs(weight).max(axis=1, keepdims=True), 1e-12) / 127
    rounded = ops.constant(np.rint(weight / scale).astype(np.int8))
    return ops.matmul(x, ops.convert(rounded, np.float32) * constant(scale), False, True)


class Rotated:
    """Spread the large channels over their neighbours, then use one scale for each token.

    A Hadamard rotation of both factors leaves their product unchanged (Ashkboos et al., 2024,
    QuaRot). It takes more steps than `grouped`, but a faster kernel: it pays on many tokens.
    """

    def __init__(self) -> None:
        self._rounded: dict[int, tuple[Node, Node]] = {}  # layers that share an input share this

    def __call__(self, x: Node, weight: Floats) -> Node:
        """`x` is (batch, tokens, width)."""
        width = weight.shape[1]
        rotation = _hadamard(math.gcd(width, ROTATED_CHANNELS))
        if x.get_instance_id() not in self._rounded:
            blocks = ops.matmul(reshape(x, 0, -1, len(rotation)), constant(rotation), False, True)
            self._rounded[x.get_instance_id()] = _rounded_tokens(reshape(blocks, 0, -1, width))
        rounded, scale = self._rounded[x.get_instance_id()]
        rotated = weight.reshape(-1, len(rotation)) @ rotation
        return grouped(rounded, rotated.reshape(weight.shape)) * scale


def rotated_is_sound() -> bool:
    """On ARM its scales are dropped, and on x86 without VNNI its sums overflow."""
    tokens, weight = np.random.default_rng(0).standard_normal((2, 256, 256), np.float32)
    x, right = ops.parameter([-1, -1, 256], np.float32), tokens @ weight.T
    graph = ov.Model([Rotated()(x, weight)], [x])
    try:
        found = core().compile_model(graph, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(
            tokens[None]
        )
    except RuntimeError:
        return False
    return bool(np.std(found[0] - right) < _ROUNDING_ERROR * np.std(right))


def _hadamard(size: int) -> Floats:
    matrix = np.ones((1, 1), np.float32)
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix / np.float32(size**0.5)


def _rounded_tokens(x: Node) -> tuple[Node, Node]:
    """Each token's activations as int8 fractions of their largest, and that largest."""
    high, low = ops.reduce_max(x, [-1], True), ops.reduce_min(x, [-1], True)
    scale = ops.maximum(ops.maximum(high, ops.negative(low)), constant(1e-9))
    limits = constant(-128 / 127), constant(1)
    return ops.fake_quantize(x * (constant(1) / scale), *limits, *limits, levels=256), scale
