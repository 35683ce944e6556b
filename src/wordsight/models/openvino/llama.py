"""The Llama decoder as a graph: SmolLM2 and the text half of SmolVLM among others."""

import json
from pathlib import Path

import numpy as np

from wordsight.models.openvino.graph import (
    Graph,
    Module,
    TreeAttention,
    array,
    rms_norm,
)
from wordsight.models.openvino.library import Node, ops, reshape


def convert(
    model: Module, head: Module, image_token: int | None, folder: Path, precision: str
) -> None:
    config = model.config
    heads, key_heads, size = config.num_attention_heads, config.num_key_value_heads, config.head_dim
    graph = Graph(precision)
    x = graph.input("embeddings", [-1, config.hidden_size])
    cos, sin = graph.input("cos", [-1, 1, size]), graph.input("sin", [-1, 1, size])
    bias = ops.tile(graph.input("bias", [-1, 1, -1, -1]), [1, 1, heads // key_heads, 1])
    attend = TreeAttention(graph, len(model.layers), heads, key_heads, size)

    def rotated(packed: Node, count: int) -> Node:
        # Rotary positions (Su et al., 2021); `sin` carries the sign of the swapped halves.
        by_head = reshape(packed, 0, count, size)
        first, second = ops.split(by_head, -1, 2).outputs()
        return reshape(by_head * cos + ops.concat([second, first], -1) * sin, 0, count * size)

    for layer in model.layers:
        h, weights = rms_norm(x, layer.input_layernorm), layer.self_attn
        query = rotated(graph.linear(h, weights.q_proj), heads)
        key = rotated(graph.linear(h, weights.k_proj), key_heads)
        mixed = attend(query, key, graph.linear(h, weights.v_proj), bias, size**-0.5)
        x = x + graph.linear(mixed, weights.o_proj)
        h, weights = rms_norm(x, layer.post_attention_layernorm), layer.mlp
        h = ops.swish(graph.linear(h, weights.gate_proj)) * graph.linear(h, weights.up_proj)
        x = x + graph.linear(h, weights.down_proj)
    last = rms_norm(ops.gather(x, graph.input("last", [-1], np.int32), 0), model.norm)
    graph.save([*attend.new_memory, *graph.next_token(last, head)], folder / "decoder")

    np.save(folder / "embeddings.npy", array(model.embed_tokens.weight))
    shape = {
        "memory": [2 * len(model.layers), key_heads * size],
        "frequencies": array(model.rotary_emb.inv_freq).tolist(),
        "image_token": image_token,
    }
    (folder / "shape.json").write_text(json.dumps(shape))
