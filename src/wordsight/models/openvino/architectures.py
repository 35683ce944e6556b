"""Which architectures take the tuned path. All others run on PyTorch."""

from typing import Any, Literal, NamedTuple, TypeAlias

from wordsight.models.hub import Checkpoint

Config: TypeAlias = dict[str, Any]
Job: TypeAlias = Literal["writes", "embeds", "matches"]


class Architecture(NamedTuple):
    job: Job
    # What a config.json may leave out. A tuple lists all that the graph can do, the default first.
    config: Config


_ROPE = {"rope_type": ("default",), "type": ("default",)}
_LLAMA = {
    "model_type": ("llama",),
    "hidden_act": ("silu",),
    "rope_parameters": _ROPE,
    "rope_scaling": _ROPE,
    "rope_theta": 10_000,
    "rms_norm_eps": 1e-6,
    "num_attention_heads": 32,
    "max_position_embeddings": 2048,
}
_T5 = {
    "feed_forward_proj": ("relu", "gated-gelu"),
    "layer_norm_epsilon": 1e-6,
    "relative_attention_max_distance": 128,
    "decoder_start_token_id": 0,
    "tie_word_embeddings": True,
}
_BERT = {
    "hidden_act": ("gelu",),
    "position_embedding_type": ("absolute",),
    "layer_norm_eps": 1e-12,
}
_TOWER = {"hidden_act": ("gelu_pytorch_tanh",), "layer_norm_eps": 1e-6, "num_attention_heads": 12}
_EYES = _TOWER | {"image_size": 224}
_SMOLVLM = {
    "vision_config": _EYES | {"num_attention_heads": 16, "patch_size": 32},
    "text_config": _LLAMA,
    "scale_factor": 2,
    "image_token_id": 128_257,
}

TUNED = {
    "t5": Architecture("writes", _T5),
    "llama": Architecture("writes", _LLAMA),
    "idefics3": Architecture("writes", _SMOLVLM),
    "smolvlm": Architecture("writes", _SMOLVLM),
    "bert": Architecture("embeds", _BERT),
    "siglip": Architecture("matches", {"vision_config": _EYES, "text_config": _TOWER}),
}


def is_tuned(checkpoint: Checkpoint, job: Job) -> bool:
    known = TUNED.get(checkpoint.model_type)
    if not known or known.job != job or checkpoint.config.get("quantization_config"):
        return False
    # The first SigLIP has no such file, and a tokenizer that only transformers can run.
    if job == "matches" and not (checkpoint.folder / "tokenizer.model").exists():
        return False
    return _fits(checkpoint.config, known.config)


def full_config(checkpoint: Checkpoint) -> Config:
    """Its config.json, with the defaults of its architecture filled in."""
    known = TUNED.get(checkpoint.model_type)
    return dict(_filled(checkpoint.config, known.config if known else {}))


def _fits(given: Any, usual: Any) -> bool:
    if given is not None and isinstance(usual, dict):
        return all(_fits(given.get(name), each) for name, each in usual.items())
    return given is None or not isinstance(usual, tuple) or given in usual


def _filled(given: Any, usual: Any) -> Any:
    if isinstance(usual, dict):
        given = given or {}
        return given | {name: _filled(given.get(name), each) for name, each in usual.items()}
    if given is None:
        return usual[0] if isinstance(usual, tuple) else usual
    return given
