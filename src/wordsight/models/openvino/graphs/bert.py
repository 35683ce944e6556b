"""BERT as a graph, for sentence embedders."""

from pathlib import Path

import numpy as np

from wordsight.models.hub import Checkpoint
from wordsight.models.openvino.architectures import full_config
from wordsight.models.openvino.graphs.layers import (
    Arithmetic,
    Graph,
    attention,
    layer_norm,
    merge_heads,
    split_heads,
)
from wordsight.models.openvino.library import constant, ops
from wordsight.models.weights import read_weights


def convert(checkpoint: Checkpoint, folder: Path, arithmetic: Arithmetic) -> None:
    model, config = read_weights(checkpoint), full_config(checkpoint)
    width, heads = config["hidden_size"], config["num_attention_heads"]
    graph, epsilon = Graph(arithmetic), config["layer_norm_eps"]
    tokens = graph.input("tokens", [-1, -1], np.int64)
    positions = graph.input("positions", [1, -1], np.int64)
    padding = graph.input("padding", [-1, 1, 1, -1])

    stem = model.embeddings
    places = stem.position_embeddings.weight.array() + stem.token_type_embeddings.weight.array()[0]
    x = ops.gather(constant(stem.word_embeddings.weight.array()), tokens, 0)
    x = layer_norm(x + ops.gather(constant(places), positions, 0), stem.LayerNorm, epsilon)

    for layer in model.encoder.layer:
        weights, after = layer.attention.self, layer.attention.output
        query, key, value = (
            split_heads(graph.linear(x, part), heads, width // heads)
            for part in (weights.query, weights.key, weights.value)
        )
        mixed = merge_heads(attention(query, key, value, padding, (width // heads) ** -0.5), width)
        x = layer_norm(x + graph.linear(mixed, after.dense), after.LayerNorm, epsilon)
        h = ops.gelu(graph.linear(x, layer.intermediate.dense), "erf")
        x = layer_norm(x + graph.linear(h, layer.output.dense), layer.output.LayerNorm, epsilon)
    graph.save([x], folder / "sentences")
