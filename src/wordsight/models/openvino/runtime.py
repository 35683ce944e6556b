"""A checkpoint's tuned graphs, converted when they are first needed."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from wordsight.activity import working
from wordsight.models.hub import Checkpoint
from wordsight.models.local.converted import converted
from wordsight.models.local.decoding import ImageEncoder, Network, TextEncoder, TextTower

log = logging.getLogger(__name__)


def compiled_once(checkpoint: Checkpoint, precision: str, make: Callable[[Path], None]) -> Path:
    """The folder of a checkpoint's graphs for this CPU, which `make` fills the first time."""
    from wordsight.models.openvino.compiled import compiler_key

    def convert(folder: Path) -> None:
        log.info("Converting %s to %s, once", checkpoint.name, precision)
        with working(f"converting {checkpoint.name}"):
            make(folder)

    return converted(checkpoint, f"{precision}-{compiler_key()}", convert)


@dataclass(frozen=True)
class OpenVinoRuntime:
    checkpoint: Checkpoint
    precision: str
    name = "openvino"

    def network(self) -> Network:
        from wordsight.models.openvino.networks import LlamaNetwork, T5Network

        is_t5 = self.checkpoint.model_type == "t5"
        return (T5Network if is_t5 else LlamaNetwork)(self._folder)

    def image_encoder(self, glance: bool = False) -> ImageEncoder:
        from wordsight.models.openvino.towers import SiglipImages

        return SiglipImages(self._folder, "glance" if glance else "images")

    def text_encoder(self) -> TextEncoder:
        from wordsight.models.openvino.networks import BertEncoder

        return BertEncoder(self._folder)

    def image_tower(self) -> ImageEncoder:
        return self.image_encoder()

    def text_tower(self) -> TextTower:
        from wordsight.models.openvino.towers import SiglipTexts

        return SiglipTexts(self._folder, self.checkpoint)

    @cached_property
    def _folder(self) -> Path:
        return compiled_once(self.checkpoint, self.precision, self._convert)

    def _convert(self, folder: Path) -> None:
        from wordsight.models.openvino.conversion import convert

        convert(self.checkpoint, folder, self.precision)
