"""SigLIP's towers as graphs (Zhai et al., 2023). SmolVLM sees with one of them."""

from pathlib import Path

import numpy as np

from wordsight.models.hub import Checkpoint
from wordsight.models.openvino.architectures import Config, full_config
from wordsight.models.openvino.graphs import llama
from wordsight.models.openvino.graphs.layers import (
    Arithmetic,
    Graph,
    layer_norm,
    merge_heads,
    split_heads,
)
from wordsight.models.openvino.library import Node, constant, ops, reshape
from wordsight.models.weights import Weights, read_weights

# A glance sees this share of each side: it takes two fifths of the time.
GLANCE = 11 / 16


def convert_matcher(checkpoint: Checkpoint, folder: Path, arithmetic: Arithmetic) -> None:
    weights, config = read_weights(checkpoint), full_config(checkpoint)
    graph, head = Graph(arithmetic, many_tokens=True), weights.vision_model.head
    vision = config["vision_config"]
    x = _pooled(_patches(graph, weights.vision_model, checkpoint), head, vision)
    x = x + _mlp(graph, layer_norm(x, head.layernorm, vision["layer_norm_eps"]), head.mlp)
    graph.save([reshape(x, 1, -1)], folder / "images", bf16=True)

    graph, tower = Graph(arithmetic, many_tokens=True), weights.text_model
    places = tower.embeddings.position_embedding.weight.array()
    x = graph.input("embeddings", [1, *places.shape]) + constant(places)
    x = ops.gather(_layers(graph, x, tower, config["text_config"]), [len(places) - 1], 1)
    x = layer_norm(x, tower.final_layer_norm, config["text_config"]["layer_norm_eps"])
    x = graph.linear(x, tower.head)
    graph.save([reshape(x, 1, -1)], folder / "texts", bf16=True)


def convert_smolvlm(checkpoint: Checkpoint, folder: Path, arithmetic: Arithmetic) -> None:
    model, square = read_weights(checkpoint).model, full_config(checkpoint)["scale_factor"]
    for name, share in ("images", 1), ("glance", GLANCE):
        graph = Graph(arithmetic, many_tokens=True)
        x = _patches(graph, model.vision_model, checkpoint, share)
        # Pixel shuffle: each square of patches becomes one token.
        across, width = round(x.shape[1] ** 0.5) // square, x.shape[2]
        x = ops.transpose(reshape(x, across, square, across, square * width), [0, 2, 1, 3])
        x = reshape(x, 1, -1, square * square * width)
        x = graph.linear(x, model.connector.modality_projection.proj)
        graph.save([x], folder / name, bf16=True)
    llama.convert(checkpoint, folder, arithmetic)


def _patches(graph: Graph, tower: Weights, checkpoint: Checkpoint, share: float = 1) -> Node:
    """From an image's bytes to the last state of each patch.

    With a `share` under 1, the image is smaller, and some patches stand in for their neighbours.
    """
    config, stem = full_config(checkpoint)["vision_config"], tower.embeddings
    kernel, side = stem.patch_embedding.weight.array(), config["image_size"]
    width, _, patch, _ = kernel.shape
    whole = side // patch
    grid = round(whole * share)
    side = side if grid == whole else grid * patch
    pixels = graph.input("pixels", [1, side, side, 3], np.uint8)
    if side % patch:
        pixels = ops.slice(pixels, [0, 0], [whole * patch] * 2, [1, 1], [1, 2])
    mean, deviation = checkpoint.pixel_statistics
    x = (ops.convert(pixels, np.float32) - constant(mean)) / constant(deviation)
    x = ops.transpose(reshape(x, grid, patch, grid, patch * 3), [0, 2, 1, 3])
    kernel = kernel.transpose(0, 2, 3, 1).reshape(width, -1)
    x = ops.matmul(reshape(x, 1, grid**2, -1), constant(kernel), False, True)
    places = stem.position_embedding.weight.array()[_nearest(whole, grid)]
    x = _layers(graph, x + constant(stem.patch_embedding.bias.array() + places), tower, config)
    x = layer_norm(x, tower.post_layernorm, config["layer_norm_eps"])
    return ops.gather(x, _nearest(grid, whole), 1) if grid < whole else x


def _nearest(old: int, new: int) -> list[int]:
    """For each cell of a square grid, row by row, the nearest cell of a grid of another size."""
    along = [int((n + 0.5) * old / new) for n in range(new)]
    return [row * old + column for row in along for column in along]


def _layers(graph: Graph, x: Node, tower: Weights, config: Config) -> Node:
    heads, width, epsilon = config["num_attention_heads"], x.shape[2], config["layer_norm_eps"]
    for layer in tower.encoder.layers:
        h, weights = layer_norm(x, layer.layer_norm1, epsilon), layer.self_attn
        query, key, value = (
            split_heads(graph.linear(h, part), heads, width // heads)
            for part in (weights.q_proj, weights.k_proj, weights.v_proj)
        )
        mixed = merge_heads(ops.scaled_dot_product_attention(query, key, value), width)
        x = x + graph.linear(mixed, weights.out_proj)
        x = x + _mlp(graph, layer_norm(x, layer.layer_norm2, epsilon), layer.mlp)
    return x


def _mlp(graph: Graph, x: Node, mlp: Weights) -> Node:
    return graph.linear(ops.gelu(graph.linear(x, mlp.fc1), "tanh"), mlp.fc2)


def _pooled(x: Node, head: Weights, config: Config) -> Node:
    """Attention with one learnt query. As that is fixed, no patch needs a key or a value."""
    heads, width, weights = config["num_attention_heads"], x.shape[2], head.attention
    to_query, to_key, to_value = weights.in_proj_weight.array().reshape(3, heads, -1, width)
    query_bias, _, value_bias = weights.in_proj_bias.array().reshape(3, heads, -1)
    query = (to_query @ head.probe.array().ravel() + query_bias) * (width // heads) ** -0.5
    scores = ops.matmul(constant(np.einsum("hs,hsw->hw", query, to_key)), x, False, True)
    mixed = reshape(ops.matmul(ops.softmax(scores, -1), x, False, False), heads, 1, width)
    values = reshape(ops.matmul(mixed, constant(to_value), False, True), 1, 1, width)
    return Graph("fp32").linear(values + constant(value_bias.ravel()), weights.out_proj)
