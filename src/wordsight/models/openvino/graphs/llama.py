"""The Llama decoder as a graph: SmolLM2 and the text half of SmolVLM among others."""

import json
from pathlib import Path

import numpy as np

from wordsight.models.hub import Checkpoint
from wordsight.models.openvino.architectures import full_config
from wordsight.models.openvino.graphs.layers import Arithmetic, Graph, TreeAttention, rms_norm
from wordsight.models.openvino.library import Node, ops, reshape
from wordsight.models.weights import Weights, read_weights


class Llama:
    """A checkpoint's parts and sizes."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        weights, whole = read_weights(checkpoint), full_config(checkpoint)
        config = whole.get("text_config", whole)
        self.body: Weights = weights.model.text_model or weights.model or weights
        is_tied = whole.get("tie_word_embeddings") and not weights.lm_head
        self.head: Weights = self.body.embed_tokens if is_tied else weights.lm_head
        self.image_token: int | None = whole.get("image_token_id")
        self.epsilon: float = config["rms_norm_eps"]
        self.width: int = self.body.embed_tokens.weight.stored().shape[1]
        self.heads: int = config["num_attention_heads"]
        self.key_heads: int = config.get("num_key_value_heads") or self.heads
        self.size: int = config.get("head_dim") or self.width // self.heads
        base = config["rope_parameters"].get("rope_theta", config["rope_theta"])
        self.frequencies = float(base) ** -(np.arange(0, self.size, 2) / self.size)


def convert(checkpoint: Checkpoint, folder: Path, arithmetic: Arithmetic) -> None:
    model = Llama(checkpoint)
    heads, key_heads, size = model.heads, model.key_heads, model.size
    graph, layers = Graph(arithmetic), list(model.body.layers)
    x = graph.input("embeddings", [-1, model.width])
    cos, sin = graph.input("cos", [-1, 1, size]), graph.input("sin", [-1, 1, size])
    bias = ops.tile(graph.input("bias", [-1, 1, -1, -1]), [1, 1, heads // key_heads, 1])
    attend = TreeAttention(graph, len(layers), heads, key_heads, size)

    def rotated(packed: Node, count: int) -> Node:
        # Rotary positions (Su et al., 2021); `sin` carries the sign of the swapped halves.
        by_head = reshape(packed, 0, count, size)
        first, second = ops.split(by_head, -1, 2).outputs()
        return reshape(by_head * cos + ops.concat([second, first], -1) * sin, 0, count * size)

    for layer in layers:
        h, weights = rms_norm(x, layer.input_layernorm, model.epsilon), layer.self_attn
        query = rotated(graph.linear(h, weights.q_proj), heads)
        key = rotated(graph.linear(h, weights.k_proj), key_heads)
        mixed = attend(query, key, graph.linear(h, weights.v_proj), bias, size**-0.5)
        x = x + graph.linear(mixed, weights.o_proj)
        h, weights = rms_norm(x, layer.post_attention_layernorm, model.epsilon), layer.mlp
        h = ops.swish(graph.linear(h, weights.gate_proj)) * graph.linear(h, weights.up_proj)
        x = x + graph.linear(h, weights.down_proj)
    last = ops.gather(x, graph.input("last", [-1], np.int32), 0)
    last = rms_norm(last, model.body.norm, model.epsilon)
    graph.save([*attend.new_memory, *graph.next_token(last, model.head)], folder / "decoder")

    np.save(folder / "embeddings.npy", model.body.embed_tokens.weight.array())
    shape = {
        "memory": [2 * len(layers), key_heads * size],
        "frequencies": model.frequencies.tolist(),
        "image_token": model.image_token,
    }
    (folder / "shape.json").write_text(json.dumps(shape))
