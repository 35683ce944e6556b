"""Which checkpoints have a tuned graph, and their one-time conversion."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wordsight.models.hub import Checkpoint
from wordsight.models.local.converted import converted
from wordsight.models.local.decoding import ImageEncoder, Network, TextEncoder

log = logging.getLogger(__name__)


def is_supported(config: dict[str, Any]) -> bool:
    if "quantization_config" in config:
        return False
    match config.get("model_type"):
        case "t5":
            return config.get("feed_forward_proj", "relu") in ("relu", "gated-gelu")
        case "llama":
            rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
            plain_rope = rope.get("rope_type", rope.get("type", "default")) == "default"
            return bool(plain_rope and config.get("hidden_act", "silu") == "silu")
        case "idefics3" | "smolvlm":
            activation = config["vision_config"].get("hidden_act", "gelu_pytorch_tanh")
            text = {"model_type": "llama", **config["text_config"]}
            return activation == "gelu_pytorch_tanh" and is_supported(text)
    return False


def embeds_sentences(config: dict[str, Any]) -> bool:
    usual = {
        "hidden_act": "gelu",
        "position_embedding_type": "absolute",
        "quantization_config": None,
    }
    is_usual = all(config.get(name, value) == value for name, value in usual.items())
    return config.get("model_type") == "bert" and is_usual


def compiled_once(checkpoint: Checkpoint, precision: str, make: Callable[[Path], None]) -> Path:
    """The folder of a checkpoint's graphs for this CPU, which `make` fills the first time."""
    from wordsight.models.openvino.compiled import compiler_key

    def convert(folder: Path) -> None:
        log.info("Converting %s to %s, once", checkpoint.name, precision)
        make(folder)

    return converted(checkpoint, f"{precision}-{compiler_key()}", convert)


@dataclass(frozen=True)
class OpenVinoRuntime:
    checkpoint: Checkpoint
    precision: str
    name = "openvino"

    def network(self) -> Network:
        from wordsight.models.openvino.networks import LlamaNetwork, T5Network

        is_t5 = self.checkpoint.config["model_type"] == "t5"
        return (T5Network if is_t5 else LlamaNetwork)(self._folder)

    def image_encoder(self) -> ImageEncoder:
        from wordsight.models.openvino.networks import SiglipEncoder

        return SiglipEncoder(self._folder)

    def text_encoder(self) -> TextEncoder:
        from wordsight.models.openvino.networks import BertEncoder

        return BertEncoder(self._folder)

    @cached_property
    def _folder(self) -> Path:
        return compiled_once(self.checkpoint, self.precision, self._convert)

    def _convert(self, folder: Path) -> None:
        from wordsight.models.openvino import bert, llama, siglip, t5
        from wordsight.models.pytorch.encoders import SentenceEncoder
        from wordsight.models.pytorch.pretrained import load_model

        if embeds_sentences(self.checkpoint.config):
            bert.convert(SentenceEncoder(self.checkpoint, "cpu").model, folder, self.precision)
            return
        model = load_model(self.checkpoint, "auto")
        if model.config.model_type == "t5":
            t5.convert(model, folder, self.precision)
        elif model.config.model_type == "llama":
            llama.convert(model.model, model.lm_head, None, folder, self.precision)
        else:
            siglip.convert(model, self.checkpoint, folder, self.precision)
            image_token = model.config.image_token_id
            llama.convert(
                model.model.text_model, model.lm_head, image_token, folder, self.precision
            )
