"""The tuned architectures in plain NumPy: slow, and free of any fault of OpenVINO on this CPU."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from wordsight.models.hub import Checkpoint
from wordsight.models.openvino.architectures import Config, full_config
from wordsight.models.openvino.graphs.llama import Llama
from wordsight.models.openvino.graphs.t5 import T5
from wordsight.models.weights import Weights, floats, read_weights

Array: TypeAlias = NDArray[Any]  # a row for each token


def llama(checkpoint: Checkpoint, tokens: list[int]) -> Array:
    """The logits after each token."""
    model = Llama(checkpoint)
    turns = np.exp(1j * np.arange(len(tokens))[:, None, None] * model.frequencies)

    def rotated(x: Array) -> Array:
        halves = x.reshape(len(x), -1, 2, model.size // 2)
        turned = (halves[:, :, 0] + 1j * halves[:, :, 1]) * turns
        return np.stack([turned.real, turned.imag], 2, dtype=np.float32).reshape(x.shape)

    x = _rows(model.body.embed_tokens, tokens)
    for layer in model.body.layers:
        h, own = _rms_norm(x, layer.input_layernorm, model.epsilon), layer.self_attn
        query, key, value = (_linear(h, part) for part in (own.q_proj, own.k_proj, own.v_proj))
        mixed = _attention(rotated(query), rotated(key), value, model.heads, _causal(len(x)))
        x = x + _linear(mixed, own.o_proj)
        h = _rms_norm(x, layer.post_attention_layernorm, model.epsilon)
        gate = _linear(h, layer.mlp.gate_proj)
        h = gate * (1 + np.tanh(gate / 2)) / 2 * _linear(h, layer.mlp.up_proj)
        x = x + _linear(h, layer.mlp.down_proj)
    return _linear(_rms_norm(x, model.body.norm, model.epsilon), model.head)


def t5(checkpoint: Checkpoint, prompt: list[int], reply: list[int]) -> Array:
    """The logits before the reply, and after each of its tokens."""
    model = T5(checkpoint)

    def attended(x: Array, seen: Array, part: Weights, bias: Array | float) -> Array:
        query = _linear(x, part.q) * model.size**0.5  # T5 does not scale its scores
        key, value = _linear(seen, part.k), _linear(seen, part.v)
        return _linear(_attention(query, key, value, model.heads, bias), part.o)

    def through(stack: Weights, tokens: list[int], encoded: Array | None = None) -> Array:
        x, places = _rows(model.table, tokens), np.arange(len(tokens))
        offsets = np.clip(places - places[:, None], -model.reach, model.reach)
        bias = model.position_biases(stack)[offsets + model.reach].transpose(2, 0, 1)
        for layer in (layer for block in stack.block for layer in block.layer):
            h, mlp = _rms_norm(x, layer.layer_norm, model.epsilon), layer.DenseReluDense
            if layer.SelfAttention:
                hidden = 0 if encoded is None else _causal(len(x))
                x = x + attended(h, h, layer.SelfAttention, bias + hidden)
            elif encoded is not None and layer.EncDecAttention:
                x = x + attended(h, encoded, layer.EncDecAttention, 0)
            elif mlp.wi:
                x = x + _linear(np.maximum(_linear(h, mlp.wi), 0), mlp.wo)
            else:
                x = x + _linear(_gelu(_linear(h, mlp.wi_0)) * _linear(h, mlp.wi_1), mlp.wo)
        return _rms_norm(x, stack.final_layer_norm, model.epsilon)

    x = through(model.decoder, [model.start_token, *reply], through(model.encoder, prompt))
    return _linear(x * model.scale, model.head)


def bert(checkpoint: Checkpoint, tokens: list[int]) -> Array:
    model, config = read_weights(checkpoint), full_config(checkpoint)
    stem, epsilon = model.embeddings, config["layer_norm_eps"]
    x = _rows(stem.word_embeddings, tokens) + _rows(stem.position_embeddings, range(len(tokens)))
    x = _layer_norm(x + _rows(stem.token_type_embeddings, [0]), stem.LayerNorm, epsilon)
    for layer in model.encoder.layer:
        own, after = layer.attention.self, layer.attention.output
        mixed = _self_attention(x, (own.query, own.key, own.value), config)
        x = _layer_norm(x + _linear(mixed, after.dense), after.LayerNorm, epsilon)
        h = _linear(_gelu(_linear(x, layer.intermediate.dense)), layer.output.dense)
        x = _layer_norm(x + h, layer.output.LayerNorm, epsilon)
    return x


def smolvlm_image(checkpoint: Checkpoint, pixels: Array) -> Array:
    model, square = read_weights(checkpoint).model, full_config(checkpoint)["scale_factor"]
    x = _patches(model.vision_model, checkpoint, pixels)
    grid = round(len(x) ** 0.5)
    x = _squares(x.reshape(grid, grid, -1), square)
    return _linear(x, model.connector.modality_projection.proj)


def siglip_image(checkpoint: Checkpoint, pixels: Array) -> Array:
    tower, config = read_weights(checkpoint).vision_model, full_config(checkpoint)["vision_config"]
    x, head = _patches(tower, checkpoint, pixels), tower.head
    weight, bias = head.attention.in_proj_weight.array(), head.attention.in_proj_bias.array()
    query, key, value = np.split(np.concatenate([head.probe.array()[0], x]) @ weight.T + bias, 3, 1)
    x = _attention(query[:1], key[1:], value[1:], config["num_attention_heads"], 0)
    x = _linear(x, head.attention.out_proj)
    return np.asarray(x + _mlp(_layer_norm(x, head.layernorm, config["layer_norm_eps"]), head.mlp))


def siglip_text(checkpoint: Checkpoint, tokens: list[int]) -> Array:
    tower, config = read_weights(checkpoint).text_model, full_config(checkpoint)["text_config"]
    stem = tower.embeddings
    x = _rows(stem.token_embedding, tokens) + stem.position_embedding.weight.array()
    x = _siglip_layers(x, tower, config)[-1:]
    return _linear(_layer_norm(x, tower.final_layer_norm, config["layer_norm_eps"]), tower.head)


def _patches(tower: Weights, checkpoint: Checkpoint, pixels: Array) -> Array:
    config, stem = full_config(checkpoint)["vision_config"], tower.embeddings
    mean, deviation = np.array(checkpoint.pixel_statistics, np.float32)
    kernel = np.moveaxis(stem.patch_embedding.weight.array(), 1, -1)
    x = _squares((pixels - mean) / deviation, kernel.shape[1]) @ kernel.reshape(len(kernel), -1).T
    x = x + stem.patch_embedding.bias.array() + stem.position_embedding.weight.array()
    x = _siglip_layers(x, tower, config)
    return _layer_norm(x, tower.post_layernorm, config["layer_norm_eps"])


def _squares(grid: Array, side: int) -> Array:
    starts = range(0, len(grid) - side + 1, side)
    return np.array([grid[i : i + side, j : j + side].ravel() for i in starts for j in starts])


def _siglip_layers(x: Array, tower: Weights, config: Config) -> Array:
    for layer in tower.encoder.layers:
        h, own = _layer_norm(x, layer.layer_norm1, config["layer_norm_eps"]), layer.self_attn
        mixed = _self_attention(h, (own.q_proj, own.k_proj, own.v_proj), config)
        x = x + _linear(mixed, own.out_proj)
        x = x + _mlp(_layer_norm(x, layer.layer_norm2, config["layer_norm_eps"]), layer.mlp)
    return x


def _self_attention(x: Array, parts: Sequence[Weights], config: Config) -> Array:
    query, key, value = (_linear(x, part) for part in parts)
    return _attention(query, key, value, config["num_attention_heads"], 0)


def _attention(query: Array, key: Array, value: Array, heads: int, bias: Array | float) -> Array:
    size, sharing = query.shape[1] // heads, query.shape[1] // key.shape[1]
    query, key, value = (x.reshape(len(x), -1, size).swapaxes(0, 1) for x in (query, key, value))
    scores = query @ key.repeat(sharing, 0).mT * size**-0.5 + bias
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return np.hstack(odds @ value.repeat(sharing, 0) / odds.sum(-1, keepdims=True))


def _causal(length: int) -> Array:
    return np.triu(np.full((length, length), -np.inf, np.float32), 1)


def _rows(table: Weights, tokens: Iterable[int]) -> Array:
    return floats(table.weight.stored()[list(tokens)])


def _linear(x: Array, part: Weights) -> Array:
    return np.asarray(x @ part.weight.array().T + (part.bias.array() if part.bias else 0))


def _mlp(x: Array, mlp: Weights) -> Array:
    return _linear(_gelu(_linear(x, mlp.fc1)), mlp.fc2)


def _gelu(x: Array) -> Array:
    """The tanh form (Hendrycks and Gimpel, 2016), which is near enough to BERT's for a check."""
    return np.asarray(x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x * x * x))) / 2)


def _rms_norm(x: Array, part: Weights, epsilon: float) -> Array:
    return np.asarray(x / np.sqrt((x * x).mean(-1, keepdims=True) + epsilon) * part.weight.array())


def _layer_norm(x: Array, part: Weights, epsilon: float) -> Array:
    return _rms_norm(x - x.mean(-1, keepdims=True), part, epsilon) + part.bias.array()
