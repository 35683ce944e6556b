"""SmolVLM's image encoder and connector as a graph, from pixels to image-token embeddings."""

from pathlib import Path

import numpy as np

from wordsight.models.hub import Checkpoint
from wordsight.models.openvino.graph import (
    Graph,
    Module,
    array,
    layer_norm,
    merge_heads,
    split_heads,
)
from wordsight.models.openvino.library import constant, ops, reshape


def convert(model: Module, checkpoint: Checkpoint, folder: Path, precision: str) -> None:
    vision, connector = model.model.vision_model, model.model.connector
    config = vision.config
    width, heads, patch = config.hidden_size, config.num_attention_heads, config.patch_size
    grid = config.image_size // patch
    graph = Graph(precision)
    pixels = graph.input("pixels", [1, config.image_size, config.image_size, 3], np.uint8)
    mean, deviation = checkpoint.pixel_statistics
    x = (ops.convert(pixels, np.float32) - constant(mean)) / constant(deviation)

    x = reshape(
        ops.transpose(reshape(x, grid, patch, grid, patch * 3), [0, 2, 1, 3]), 1, grid**2, -1
    )
    stem = vision.embeddings
    kernel = array(stem.patch_embedding.weight).transpose(0, 2, 3, 1).reshape(width, -1)
    x = ops.matmul(x, constant(kernel), transpose_a=False, transpose_b=True)
    x = x + constant(array(stem.patch_embedding.bias) + array(stem.position_embedding.weight))

    for layer in vision.encoder.layers:
        h, weights = layer_norm(x, layer.layer_norm1), layer.self_attn
        query, key, value = (
            split_heads(graph.linear(h, module), heads, width // heads)
            for module in (weights.q_proj, weights.k_proj, weights.v_proj)
        )
        mixed = merge_heads(ops.scaled_dot_product_attention(query, key, value), width)
        x = x + graph.linear(mixed, weights.out_proj)
        h = ops.gelu(graph.linear(layer_norm(x, layer.layer_norm2), layer.mlp.fc1), "tanh")
        x = x + graph.linear(h, layer.mlp.fc2)
    x = layer_norm(x, vision.post_layernorm)

    # Pixel shuffle: each square of patches becomes one token.
    square = connector.scale_factor
    x = reshape(x, grid // square, square, grid // square, square * width)
    x = reshape(ops.transpose(x, [0, 2, 1, 3]), 1, -1, square * square * width)
    graph.save([graph.linear(x, connector.modality_projection.proj)], folder / "images", bf16=True)
