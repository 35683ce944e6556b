"""Which checkpoints have a tuned graph, and their one-time conversion."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wordsight.models.hub import Checkpoint
from wordsight.models.local.converted import converted
from wordsight.models.local.decoding import ImageEncoder, Network, TextEncoder, TextTower
from wordsight.models.local.weights import read_weights

log = logging.getLogger(__name__)


_PLAIN_ROPE = {"rope_type": ("default",), "type": ("default",)}
_LLAMA = {"model_type": ("llama",), "hidden_act": ("silu",)}
_LLAMA_ROPE = {"rope_parameters": _PLAIN_ROPE, "rope_scaling": _PLAIN_ROPE}
_SIGLIP_TOWER = {"hidden_act": ("gelu_pytorch_tanh",)}
_SMOLVLM = {"vision_config": _SIGLIP_TOWER, "text_config": _LLAMA | _LLAMA_ROPE}
# The architectures that take the tuned path, and the values that their configs may have.
TUNED: dict[str, dict[str, Any]] = {
    "t5": {"feed_forward_proj": ("relu", "gated-gelu")},
    "llama": _LLAMA | _LLAMA_ROPE,
    "idefics3": _SMOLVLM,
    "smolvlm": _SMOLVLM,
    "bert": {"hidden_act": ("gelu",), "position_embedding_type": ("absolute",)},
    "siglip": {"vision_config": _SIGLIP_TOWER, "text_config": _SIGLIP_TOWER},
}


def is_tuned(checkpoint: Checkpoint) -> bool:
    config, kind = checkpoint.config, checkpoint.config.get("model_type", "")
    # The first SigLIP has no such file, and a tokenizer that only transformers can run.
    if kind == "siglip" and not (checkpoint.folder / "tokenizer.model").exists():
        return False
    return kind in TUNED and not config.get("quantization_config") and _fits(config, TUNED[kind])


def _fits(value: Any, allowed: Any) -> bool:
    if value is None:  # left at its default
        return True
    if isinstance(allowed, dict):
        return all(_fits(value.get(name), each) for name, each in allowed.items())
    return value in allowed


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

    def image_tower(self) -> ImageEncoder:
        from wordsight.models.openvino.towers import SiglipImages

        return SiglipImages(self._folder)

    def text_tower(self) -> TextTower:
        from wordsight.models.openvino.towers import SiglipTexts

        return SiglipTexts(self._folder, self.checkpoint)

    @cached_property
    def _folder(self) -> Path:
        return compiled_once(self.checkpoint, self.precision, self._convert)

    def _convert(self, folder: Path) -> None:
        if self.checkpoint.config["model_type"] == "siglip":
            from wordsight.models.openvino import matcher

            for convert in (matcher.convert_images, matcher.convert_texts):
                convert(read_weights(self.checkpoint), self.checkpoint, folder, self.precision)
            return
        from wordsight.models.openvino import bert, llama, siglip, t5
        from wordsight.models.pytorch.encoders import SentenceEncoder
        from wordsight.models.pytorch.pretrained import load_model

        if self.checkpoint.config["model_type"] == "bert":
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
