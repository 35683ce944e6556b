"""SigLIP's towers as graphs (Zhai et al., 2023)."""

from pathlib import Path
from typing import Any

import numpy as np

from wordsight.models.hub import Checkpoint
from wordsight.models.local.weights import Weights
from wordsight.models.openvino.graph import Graph, merge_heads, split_heads
from wordsight.models.openvino.library import Node, constant, ops, reshape

_USUAL = {"num_attention_heads": 12, "layer_norm_eps": 1e-6, "image_size": 224}


def convert_images(weights: Weights, checkpoint: Checkpoint, folder: Path, precision: str) -> None:
    config, tower = _USUAL | checkpoint.config["vision_config"], weights.vision_model
    graph = Graph(precision, rotated=True)
    x = _patches(graph, tower.embeddings, checkpoint, config["image_size"])
    x = _norm(_layers(graph, x, tower.encoder, config), tower.post_layernorm, config)
    x = _pooled(x, tower.head, config["num_attention_heads"])
    x = x + _mlp(graph, _norm(x, tower.head.layernorm, config), tower.head.mlp)
    graph.save([reshape(x, 1, -1)], folder / "images", bf16=True, streams=True)


def convert_texts(weights: Weights, checkpoint: Checkpoint, folder: Path, precision: str) -> None:
    config, tower = _USUAL | checkpoint.config["text_config"], weights.text_model
    graph = Graph(precision, rotated=True)
    places = tower.embeddings.position_embedding.weight.array()
    x = graph.input("embeddings", [1, *places.shape]) + constant(places)
    x = ops.gather(_layers(graph, x, tower.encoder, config), [len(places) - 1], 1)
    x = _linear(graph, _norm(x, tower.final_layer_norm, config), tower.head)
    graph.save([reshape(x, 1, -1)], folder / "texts", bf16=True, streams=True)


def _linear(graph: Graph, x: Node, part: Weights) -> Node:
    return graph.product(x, part.weight.array()) + constant(part.bias.array())


def _norm(x: Node, part: Weights, config: dict[str, Any]) -> Node:
    normal = ops.mvn(x, [-1], True, config["layer_norm_eps"], "inside_sqrt")
    return normal * constant(part.weight.array()) + constant(part.bias.array())


def _patches(graph: Graph, stem: Weights, checkpoint: Checkpoint, side: int) -> Node:
    kernel = stem.patch_embedding.weight.array()
    width, _, patch, _ = kernel.shape
    grid = side // patch
    pixels = graph.input("pixels", [1, side, side, 3], np.uint8)
    if side % patch:
        pixels = ops.slice(pixels, [0, 0], [grid * patch] * 2, [1, 1], [1, 2])
    mean, deviation = checkpoint.pixel_statistics
    x = (ops.convert(pixels, np.float32) - constant(mean)) / constant(deviation)
    x = ops.transpose(reshape(x, grid, patch, grid, patch * 3), [0, 2, 1, 3])
    kernel = kernel.transpose(0, 2, 3, 1).reshape(width, -1)
    x = ops.matmul(reshape(x, 1, grid**2, -1), constant(kernel), False, True)
    return x + constant(stem.patch_embedding.bias.array() + stem.position_embedding.weight.array())


def _layers(graph: Graph, x: Node, encoder: Weights, config: dict[str, Any]) -> Node:
    heads, width = config["num_attention_heads"], x.shape[2]
    for layer in encoder.layers:
        h, weights = _norm(x, layer.layer_norm1, config), layer.self_attn
        query, key, value = (
            split_heads(_linear(graph, h, part), heads, width // heads)
            for part in (weights.q_proj, weights.k_proj, weights.v_proj)
        )
        mixed = merge_heads(ops.scaled_dot_product_attention(query, key, value), width)
        x = x + _linear(graph, mixed, weights.out_proj)
        x = x + _mlp(graph, _norm(x, layer.layer_norm2, config), layer.mlp)
    return x


def _mlp(graph: Graph, x: Node, mlp: Weights) -> Node:
    return _linear(graph, ops.gelu(_linear(graph, x, mlp.fc1), "tanh"), mlp.fc2)


def _pooled(x: Node, head: Weights, heads: int) -> Node:
    """Attention with one learnt query. As it is fixed, no patch needs a key or a value."""
    width = x.shape[2]
    to_query, to_key, to_value = head.attention.in_proj_weight.array().reshape(3, heads, -1, width)
    query_bias, _, value_bias = head.attention.in_proj_bias.array().reshape(3, heads, -1)
    query = (to_query @ head.probe.array().ravel() + query_bias) * (width // heads) ** -0.5
    scores = ops.matmul(constant(np.einsum("hs,hsw->hw", query, to_key)), x, False, True)
    mixed = reshape(ops.matmul(ops.softmax(scores, -1), x, False, False), heads, 1, width)
    values = reshape(ops.matmul(mixed, constant(to_value), False, True), 1, 1, width)
    out = head.attention.out_proj
    values = values + constant(value_bias.ravel())
    return ops.matmul(values, constant(out.weight.array()), False, True) + constant(
        out.bias.array()
    )
