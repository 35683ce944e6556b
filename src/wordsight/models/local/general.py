"""Any image-to-text checkpoint that has no tuned back end, on PyTorch."""

from collections.abc import Callable, Sequence
from functools import cached_property

from PIL.Image import Image

from wordsight.errors import RowError
from wordsight.files.images import PREPROCESSING_VERSION, decode
from wordsight.models.extras import need_pytorch
from wordsight.models.hub import Checkpoint
from wordsight.models.local.converted import CONVERSION_VERSION
from wordsight.models.local.runtimes import choose_device, pytorch_precision
from wordsight.models.protocols import Completion, Request
from wordsight.settings import Settings

_SIDE = 1024


class GeneralVisionModel:
    hosted = False
    chunk_requests = 8

    def __init__(self, checkpoint: Checkpoint, settings: Settings) -> None:
        need_pytorch(checkpoint.name)
        self.name = checkpoint.name
        self.answers_questions = bool(checkpoint.chat_template)
        self._checkpoint = checkpoint
        self._settings = settings
        self._device = choose_device(settings.device)
        # The precision as it was asked for: working out "auto" would import a runtime.
        runtime = f"transformers {self._device} {settings.precision}"
        versions = f"{CONVERSION_VERSION}.{PREPROCESSING_VERSION}"
        self.identity = f"{checkpoint.revision} {runtime} {versions}"

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        return list(map(self._complete, requests))

    def _complete(self, request: Request) -> Completion:
        try:
            images = [decode(picture.source, _SIDE) for picture in request.pictures]
            return self._network(request, images)
        except RowError as error:
            return Completion(error=str(error))

    @cached_property
    def _network(self) -> Callable[[Request, list[Image]], Completion]:
        from wordsight.models.pytorch.captioner import Captioner
        from wordsight.models.pytorch.chat import VisionChat
        from wordsight.models.pytorch.pretrained import load_model

        precision = pytorch_precision(self._checkpoint, self._device, self._settings)
        model = load_model(self._checkpoint, precision).to(self._device)
        return (VisionChat if self.answers_questions else Captioner)(self._checkpoint, model)
