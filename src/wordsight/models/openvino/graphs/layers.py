"""The layers that the tuned graphs are built from."""

from pathlib import Path
from typing import Any, Literal, TypeAlias

import numpy as np

from wordsight.models.openvino.compiled import cpu_has_bf16, save_compiled
from wordsight.models.openvino.graphs import int8
from wordsight.models.openvino.library import Node, constant, ops, ov, reshape
from wordsight.models.weights import Weights

# The first three keep the weights in int8, and go from the fastest to the plainest.
Arithmetic: TypeAlias = Literal["rotated", "grouped", "weights-only", "fp32"]


def rms_norm(x: Node, part: Weights, epsilon: float) -> Node:
    mean_square = ops.reduce_mean(ops.power(x, constant(2)), [-1], keep_dims=True)
    root = ops.sqrt(mean_square + constant(epsilon))
    return constant(part.weight.array()) * (x * ops.power(root, constant(-1)))


def layer_norm(x: Node, part: Weights, epsilon: float) -> Node:
    normal = ops.mvn(x, [-1], normalize_variance=True, eps=epsilon, eps_mode="inside_sqrt")
    return normal * constant(part.weight.array()) + constant(part.bias.array())


def split_heads(x: Node, heads: int, size: int) -> Node:
    """From (batch, tokens, heads * size) to (batch, heads, tokens, size)."""
    return ops.transpose(reshape(x, 0, 0, heads, size), [0, 2, 1, 3])


def merge_heads(x: Node, width: int) -> Node:
    return reshape(ops.transpose(x, [0, 2, 1, 3]), 0, 0, width)


def attention(query: Node, key: Node, value: Node, bias: Node, scale: float) -> Node:
    """The same to the last bit however much is hidden, so that no row depends on its batch.

    OpenVINO's softmax adds in an order that depends on the padding, and rounding to int8 would
    magnify that. A product with ones adds in the keys' order.
    """
    scores = ops.matmul(query, key, False, True) * constant(scale) + bias
    odds = ops.exp(scores - ops.reduce_max(scores, [-1], True))
    keys = ops.gather(ops.shape_of(key), [2], 0)
    # Two columns, as a product with one takes another kernel.
    ones = ops.broadcast(constant(1), ops.concat([keys, ops.constant([2])], 0))
    total = ops.gather(ops.matmul(odds, ones, False, False), [0], 3)
    return ops.matmul(odds, value, False, False) / total


class Graph:
    def __init__(self, arithmetic: Arithmetic, many_tokens: bool = False) -> None:
        self._arithmetic = arithmetic
        self._int8 = int8.Rotated() if many_tokens and arithmetic == "rotated" else int8.grouped
        self._inputs: list[Node] = []

    def input(self, name: str, shape: list[int], dtype: type = np.float32) -> Node:
        self._inputs.append(ops.parameter(shape, dtype, name=name))
        self._inputs[-1].output(0).set_names({name})
        return self._inputs[-1]

    def linear(self, x: Node, part: Weights) -> Node:
        weight = part.weight.array()
        if self._arithmetic == "fp32":
            y = ops.matmul(x, constant(weight), False, True)
        else:
            y = self._int8(x, weight)
        return y + constant(part.bias.array()) if part.bias else y

    def next_token(self, x: Node, head: Weights) -> list[Node]:
        """Logits, and the log of their exponentials' sum."""
        logits = self.linear(x, head)
        top = ops.reduce_max(logits, [-1], keep_dims=True)
        return [logits, top + ops.log(ops.reduce_sum(ops.exp(logits - top), [-1], keep_dims=True))]

    def save(self, outputs: list[Node], path: Path, bf16: bool = False, fuse: bool = True) -> None:
        """`bf16` allows that for whatever is not int8, on a CPU that has it.

        `fuse` joins small steps into one kernel, which gains T5 nothing.
        """
        model = ov.Model([ops.result(output) for output in outputs], self._inputs)
        is_fast = self._arithmetic in ("rotated", "grouped")
        bf16 = bf16 and is_fast and cpu_has_bf16()
        arithmetic: dict[str, Any] = {
            "INFERENCE_PRECISION_HINT": "bf16" if bf16 else "f32",
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": int8.ACTIVATION_GROUP * is_fast,
        }
        if not fuse or self._arithmetic == "weights-only":
            arithmetic["SNIPPETS_MODE"] = "DISABLE"
        save_compiled(model, arithmetic, path)


class TreeAttention:
    """Self-attention over a tree of tokens. `tree.Step` describes its inputs.

    New tokens are packed without padding for the linear layers, and spread into their groups
    only here.
    """

    def __init__(self, graph: Graph, layers: int, heads: int, key_heads: int, size: int) -> None:
        self._layers, self._heads, self._key_heads, self._size = layers, heads, key_heads, size
        self._memory = reshape(
            graph.input("memory", [-1, 2 * layers, key_heads * size]), -1, key_heads * size
        )
        self._past = graph.input("past", [-1, -1], np.int32)
        self._spread = graph.input("spread", [-1, -1], np.int32)
        self._pack = graph.input("pack", [-1], np.int32)
        # Each is an output of its own. Joined in the graph, each would hold on to a scratch
        # buffer as large as any in the network until the last layer.
        self.new_memory: list[Node] = []

    def __call__(self, query: Node, key: Node, value: Node, bias: Node, scale: float) -> Node:
        """Query heads that share a key head attend as extra rows: `bias` repeats to match."""
        sharing = self._heads // self._key_heads
        grouped = reshape(self.spread(query), 0, 0, self._key_heads, sharing, self._size)
        rows = reshape(ops.transpose(grouped, [0, 2, 3, 1, 4]), 0, 0, -1, self._size)
        mixed = attention(rows, self._with_past(key), self._with_past(value), bias, scale)
        by_head = reshape(mixed, 0, self._heads, -1, self._size)
        return self.pack(merge_heads(by_head, self._heads * self._size))

    def spread(self, packed: Node) -> Node:
        return ops.gather(packed, self._spread, 0)

    def pack(self, grouped: Node) -> Node:
        return ops.gather(reshape(grouped, -1, self._heads * self._size), self._pack, 0)

    def _with_past(self, new: Node) -> Node:
        stride, offset = np.int32(2 * self._layers), np.int32(len(self.new_memory))
        past = ops.gather(self._memory, self._past * ops.constant(stride) + ops.constant(offset), 0)
        self.new_memory.append(new)
        return split_heads(ops.concat([past, self.spread(new)], 1), self._key_heads, self._size)
