"""Names for what PyTorch runs. It is imported only when something must be computed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import ImageEncoder, Network, TextEncoder, TextTower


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

    def image_encoder(self, glance: bool = False) -> ImageEncoder:
        from wordsight.models.pytorch.encoders import PixelEncoder

        inner = self.model.model
        return PixelEncoder(
            inner, self.checkpoint, lambda x: inner.connector(inner.vision_model(x)[0])
        )

    def image_tower(self) -> ImageEncoder:
        from wordsight.models.pytorch.encoders import PixelEncoder

        model = self._matcher
        return PixelEncoder(
            model, self.checkpoint, lambda x: model.get_image_features(x).pooler_output
        )

    def text_tower(self) -> TextTower:
        from wordsight.models.pytorch.encoders import MatcherTexts

        return MatcherTexts(self._matcher, self.checkpoint)

    def text_encoder(self) -> TextEncoder:
        from wordsight.models.pytorch.encoders import SentenceEncoder

        return SentenceEncoder(self.checkpoint, self.device)

    @cached_property
    def model(self) -> Any:
        from wordsight.models.pytorch.pretrained import load_model

        return load_model(self.checkpoint, self.precision).to(self.device)

    @cached_property
    def _matcher(self) -> Any:
        from wordsight.models.pytorch.pretrained import load_matcher

        return load_matcher(self.checkpoint, self.precision).to(self.device)
