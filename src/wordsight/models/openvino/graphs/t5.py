"""T5 as two graphs: an encoder that ends in the decoder's cross-attention keys, and a decoder."""

import json
from pathlib import Path

import numpy as np

from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import Floats
from wordsight.models.openvino.architectures import full_config
from wordsight.models.openvino.graphs.layers import (
    Arithmetic,
    Graph,
    TreeAttention,
    attention,
    merge_heads,
    rms_norm,
    split_heads,
)
from wordsight.models.openvino.library import Node, constant, ops
from wordsight.models.weights import Weights, read_weights


class T5:
    """A checkpoint's parts and sizes."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        weights, config = read_weights(checkpoint), full_config(checkpoint)
        self.encoder, self.decoder = weights.encoder, weights.decoder
        self.table = weights.shared or self.encoder.embed_tokens or self.decoder.embed_tokens
        is_tied = config["tie_word_embeddings"]
        self.head = self.table if is_tied and not weights.lm_head else weights.lm_head
        self.width: int = self.table.weight.stored().shape[1]
        self.scale = self.width**-0.5 if config.get("scale_decoder_outputs", is_tied) else 1.0
        self.heads: int = config["num_heads"]
        self.size: int = config["d_kv"]
        self.epsilon: float = config["layer_norm_epsilon"]
        self.reach: int = config["relative_attention_max_distance"]
        self.start_token: int = config["decoder_start_token_id"]

    def position_biases(self, stack: Weights) -> Floats:
        """For each key's position less its query's, from -reach to reach, a bias for each head.

        Near distances have a bucket each, and far ones share by their log (Raffel et al., 2020).
        """
        learnt = stack.block[0].layer[0].SelfAttention.relative_attention_bias.weight.array()
        offsets = np.arange(-self.reach, self.reach + 1)
        count, first, distance = len(learnt), 0 * offsets, np.maximum(-offsets, 0)
        if stack is self.encoder:  # looks both ways, with half of the buckets for each
            count, first, distance = count // 2, count // 2 * (offsets > 0), np.abs(offsets)
        near = count // 2
        share = np.log(np.maximum(distance, near) / near) / np.log(self.reach / near)
        far = np.minimum(near + (share * (count - near) + 1e-9).astype(int), count - 1)
        return learnt[first + np.where(distance < near, distance, far)]


def convert(checkpoint: Checkpoint, folder: Path, arithmetic: Arithmetic) -> None:
    model = T5(checkpoint)
    _convert_encoder(model, folder, Graph(arithmetic, many_tokens=True))
    _convert_decoder(model, folder, Graph(arithmetic))
    np.save(folder / "embeddings.npy", model.table.weight.array())
    shape = {
        "memory": [2 * len(list(model.decoder.block)), model.heads * model.size],
        "start_token": model.start_token,
    }
    (folder / "shape.json").write_text(json.dumps(shape))


def _convert_encoder(model: T5, folder: Path, graph: Graph) -> None:
    heads, size = model.heads, model.size
    x = graph.input("embeddings", [-1, -1, model.width])
    bias = _position_bias(graph, model, model.encoder) + graph.input("padding", [-1, 1, 1, -1])

    def by_head(h: Node, *parts: Weights) -> list[Node]:
        return [split_heads(graph.linear(h, part), heads, size) for part in parts]

    for own, last in (block.layer for block in model.encoder.block):
        h, weights = rms_norm(x, own.layer_norm, model.epsilon), own.SelfAttention
        query, key, value = by_head(h, weights.q, weights.k, weights.v)
        mixed = merge_heads(attention(query, key, value, bias, 1), heads * size)
        x = _feed_forward(graph, x + graph.linear(mixed, weights.o), last, model.epsilon)
    x = rms_norm(x, model.encoder.final_layer_norm, model.epsilon)
    crosses = [block.layer[1].EncDecAttention for block in model.decoder.block]
    outputs = [node for cross in crosses for node in by_head(x, cross.k, cross.v)]
    graph.save(outputs, folder / "encoder", bf16=True, fuse=False)


def _convert_decoder(model: T5, folder: Path, graph: Graph) -> None:
    heads, size, blocks = model.heads, model.size, list(model.decoder.block)
    x = graph.input("embeddings", [-1, model.width])
    bias = _position_bias(graph, model, model.decoder) + graph.input("bias", [-1, 1, -1, -1])
    padding = graph.input("padding", [-1, 1, 1, -1])
    attend = TreeAttention(graph, len(blocks), heads, heads, size)
    for n, (own, cross, last) in enumerate(block.layer for block in blocks):
        h, weights = rms_norm(x, own.layer_norm, model.epsilon), own.SelfAttention
        query, key, value = (graph.linear(h, each) for each in (weights.q, weights.k, weights.v))
        x = x + graph.linear(attend(query, key, value, bias, 1), weights.o)
        h, weights = rms_norm(x, cross.layer_norm, model.epsilon), cross.EncDecAttention
        query = split_heads(attend.spread(graph.linear(h, weights.q)), heads, size)
        key, value = (graph.input(f"prompt{2 * n + i}", [-1, heads, -1, size]) for i in (0, 1))
        mixed = attend.pack(merge_heads(attention(query, key, value, padding, 1), heads * size))
        x = _feed_forward(graph, x + graph.linear(mixed, weights.o), last, model.epsilon)
    x = ops.gather(x, graph.input("last", [-1], np.int32), 0)
    x = rms_norm(x, model.decoder.final_layer_norm, model.epsilon) * constant(model.scale)
    outputs = [*attend.new_memory, *graph.next_token(x, model.head)]
    graph.save(outputs, folder / "decoder", fuse=False)


def _position_bias(graph: Graph, model: T5, stack: Weights) -> Node:
    offsets = ops.clamp(graph.input("offsets", [-1, -1, -1], np.int32), -model.reach, model.reach)
    rows = offsets + ops.constant(np.int32(model.reach))
    return ops.transpose(ops.gather(constant(model.position_biases(stack)), rows, 0), [0, 3, 1, 2])


def _feed_forward(graph: Graph, x: Node, layer: Weights, epsilon: float) -> Node:
    h, weights = rms_norm(x, layer.layer_norm, epsilon), layer.DenseReluDense
    if weights.wi:
        h = ops.relu(graph.linear(h, weights.wi))
    else:
        h = ops.gelu(graph.linear(h, weights.wi_0), "tanh") * graph.linear(h, weights.wi_1)
    return x + graph.linear(h, weights.wo)
