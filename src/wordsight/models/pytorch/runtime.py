"""Names for what PyTorch runs. It is imported only when something must be computed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wordsight.models.decoding import Floats, ImageEncoder, Network
from wordsight.models.hub import Checkpoint

if TYPE_CHECKING:
    from wordsight.models.pytorch.encoders import SentenceEncoder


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

    @cached_property
    def model(self) -> Any:
        from wordsight.models.pytorch.pretrained import load_model

        return load_model(self.checkpoint, self.precision).to(self.device)


class SentenceEmbedder:
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self.name = checkpoint.name
        self.identity = f"{checkpoint.revision} pytorch fp32"
        self._checkpoint = checkpoint
        self._device = device

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._encoder.encode(texts)

    @cached_property
    def _encoder(self) -> "SentenceEncoder":
        from wordsight.models.pytorch.encoders import SentenceEncoder

        return SentenceEncoder(self._checkpoint, self._device)
