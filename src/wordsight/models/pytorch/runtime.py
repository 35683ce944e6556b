"""Names for what PyTorch runs. It is imported only when something must be computed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import ImageEncoder, Network, TextEncoder


@dataclass(frozen=True)
class PyTorchRuntime:
    checkpoint: Checkpoint
    device: str
    precision: str
    name = "pytorch"

    def network(self) -> Network:
        from wordsight.models.pytorch.networks import DecoderOnly, EncoderDecoder

        kind = EncoderDecoder if self.model.config.is_encoder_decoder else DecoderOnly
        return kind(self.model)

    def image_encoder(self) -> ImageEncoder:
        from wordsight.models.pytorch.encoders import SmolVlmEncoder

        return SmolVlmEncoder(self.model, self.checkpoint)

    def text_encoder(self) -> TextEncoder:
        from wordsight.models.pytorch.encoders import SentenceEncoder

        return SentenceEncoder(self.checkpoint, self.device)

    @cached_property
    def model(self) -> Any:
        from wordsight.models.pytorch.pretrained import load_model

        return load_model(self.checkpoint, self.precision).to(self.device)
