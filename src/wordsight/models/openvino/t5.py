"""T5 as two graphs: an encoder that ends in the decoder's cross-attention keys, and a decoder."""

import json
from pathlib import Path

import numpy as np
import torch

from wordsight.models.openvino.graph import (
    Graph,
    Module,
    TreeAttention,
    array,
    attention,
    merge_heads,
    rms_norm,
    split_heads,
)
from wordsight.models.openvino.library import Node, constant, ops


def convert(model: Module, folder: Path, precision: str) -> None:
    config = model.config
    _convert_encoder(model, folder, precision)
    _convert_decoder(model, folder, precision)
    np.save(folder / "embeddings.npy", array(model.shared.weight))
    shape = {
        "memory": [2 * len(model.decoder.block), config.num_heads * config.d_kv],
        "start_token": config.decoder_start_token_id,
    }
    (folder / "shape.json").write_text(json.dumps(shape))


def _convert_encoder(model: Module, folder: Path, precision: str) -> None:
    heads, size = model.config.num_heads, model.config.d_kv
    graph = Graph(precision, rotated=True)
    x = graph.input("embeddings", [-1, -1, model.config.d_model])
    bias = _position_bias(graph, model.encoder) + graph.input("padding", [-1, 1, 1, -1])

    def by_head(h: Node, *modules: Module) -> list[Node]:
        return [split_heads(graph.linear(h, module), heads, size) for module in modules]

    for block in model.encoder.block:
        h, weights = rms_norm(x, block.layer[0].layer_norm), block.layer[0].SelfAttention
        query, key, value = by_head(h, weights.q, weights.k, weights.v)
        mixed = merge_heads(attention(query, key, value, bias, 1), heads * size)
        x = _feed_forward(graph, x + graph.linear(mixed, weights.o), block.layer[1])
    x = rms_norm(x, model.encoder.final_layer_norm)
    crosses = [block.layer[1].EncDecAttention for block in model.decoder.block]
    outputs = [node for cross in crosses for node in by_head(x, cross.k, cross.v)]
    graph.save(outputs, folder / "encoder", bf16=True, fuse=False)


def _convert_decoder(model: Module, folder: Path, precision: str) -> None:
    config, blocks = model.config, model.decoder.block
    heads, size = config.num_heads, config.d_kv
    graph = Graph(precision)
    x = graph.input("embeddings", [-1, config.d_model])
    bias = _position_bias(graph, model.decoder) + graph.input("bias", [-1, 1, -1, -1])
    padding = graph.input("padding", [-1, 1, 1, -1])
    attend = TreeAttention(graph, len(blocks), heads, heads, size)
    for n, block in enumerate(blocks):
        h, weights = rms_norm(x, block.layer[0].layer_norm), block.layer[0].SelfAttention
        query, key, value = (graph.linear(h, each) for each in (weights.q, weights.k, weights.v))
        x = x + graph.linear(attend(query, key, value, bias, 1), weights.o)
        h, weights = rms_norm(x, block.layer[1].layer_norm), block.layer[1].EncDecAttention
        query = split_heads(attend.spread(graph.linear(h, weights.q)), heads, size)
        key, value = (graph.input(f"prompt{2 * n + i}", [-1, heads, -1, size]) for i in (0, 1))
        mixed = attend.pack(merge_heads(attention(query, key, value, padding, 1), heads * size))
        x = _feed_forward(graph, x + graph.linear(mixed, weights.o), block.layer[2])
    x = ops.gather(x, graph.input("last", [-1], np.int32), 0)
    x = rms_norm(x, model.decoder.final_layer_norm)
    if config.scale_decoder_outputs:
        x = x * constant(config.d_model**-0.5)
    outputs = [*attend.new_memory, *graph.next_token(x, model.lm_head)]
    # OpenVINO's fused attention is slower on short prompts; with so few queries, by three times.
    graph.save(outputs, folder / "decoder", fuse=False)


def _position_bias(graph: Graph, stack: Module) -> Node:
    """The learnt bias for each key's position less its query's (Raffel et al., 2020, 2.1)."""
    weights = stack.block[0].layer[0].SelfAttention
    reach = weights.relative_attention_max_distance
    buckets = weights._relative_position_bucket(
        torch.arange(-reach, reach + 1),
        bidirectional=not weights.is_decoder,
        num_buckets=weights.relative_attention_num_buckets,
        max_distance=reach,
    )
    table = constant(array(weights.relative_attention_bias(buckets)))
    offsets = ops.clamp(graph.input("offsets", [-1, -1, -1], np.int32), -reach, reach)
    return ops.transpose(
        ops.gather(table, offsets + ops.constant(np.int32(reach)), 0), [0, 3, 1, 2]
    )


def _feed_forward(graph: Graph, x: Node, layer: Module) -> Node:
    h, weights = rms_norm(x, layer.layer_norm), layer.DenseReluDense
    if hasattr(weights, "wi"):
        h = ops.relu(graph.linear(h, weights.wi))
    else:
        h = ops.gelu(graph.linear(h, weights.wi_0), "tanh") * graph.linear(h, weights.wi_1)
    return x + graph.linear(h, weights.wo)
