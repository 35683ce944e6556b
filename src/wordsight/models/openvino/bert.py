"""BERT as a graph, for sentence embedders: importing PyTorch takes longer than their work."""

from pathlib import Path

import numpy as np

from wordsight.models.openvino.graph import (
    Graph,
    Module,
    array,
    attention,
    layer_norm,
    merge_heads,
    split_heads,
)
from wordsight.models.openvino.library import constant, ops


def convert(model: Module, folder: Path, precision: str) -> None:
    width, heads = model.config.hidden_size, model.config.num_attention_heads
    graph = Graph(precision)
    tokens = graph.input("tokens", [-1, -1], np.int64)
    positions = graph.input("positions", [1, -1], np.int64)
    padding = graph.input("padding", [-1, 1, 1, -1])

    stem = model.embeddings
    places = array(stem.position_embeddings.weight) + array(stem.token_type_embeddings.weight)[0]
    x = ops.gather(constant(array(stem.word_embeddings.weight)), tokens, 0)
    x = layer_norm(x + ops.gather(constant(places), positions, 0), stem.LayerNorm)

    for layer in model.encoder.layer:
        weights, after = layer.attention.self, layer.attention.output
        query, key, value = (
            split_heads(graph.linear(x, module), heads, width // heads)
            for module in (weights.query, weights.key, weights.value)
        )
        mixed = merge_heads(attention(query, key, value, padding, (width // heads) ** -0.5), width)
        x = layer_norm(x + graph.linear(mixed, after.dense), after.LayerNorm)
        h = ops.gelu(graph.linear(x, layer.intermediate.dense), "erf")
        x = layer_norm(x + graph.linear(h, layer.output.dense), layer.output.LayerNorm)
    graph.save([x], folder / "sentences")
