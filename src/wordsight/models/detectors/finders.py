"""The finders that a run's settings name. Each imports its runtime only for a new image."""

from collections.abc import Mapping
from functools import cached_property
from importlib import metadata

from wordsight.errors import UsageError, require
from wordsight.files.cache import cache_key
from wordsight.models.detectors.findings import Finder, Look
from wordsight.models.hub import Checkpoint, find_checkpoint
from wordsight.models.local.runtimes import choose_device, pytorch_precision
from wordsight.settings import Settings

_TAGGERS = {"tags": ("type", "indoor", "outdoor"), "faces": ("expression",)}


class Finders:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._taggers: dict[str, Finder] = {}

    def identities(self) -> dict[str, str]:
        detectors = {"tags": "objects", "faces": "faces", "ocr": "text"}
        found = {}
        for observer in self._settings.observers:
            if role := detectors.get(observer):
                found[role] = getattr(self, role).identity
            for subject in _TAGGERS.get(observer, ()):
                if name := self._tagger_name(subject):
                    found[subject] = find_checkpoint(name).revision
        return found

    @cached_property
    def objects(self) -> Finder:
        return self._detector(self._settings.object_detector)

    @cached_property
    def faces(self) -> Finder:
        def load() -> Look:
            from wordsight.models.detectors.faces import FaceDetector

            return FaceDetector()

        if self._settings.face_detector:
            return self._detector(self._settings.face_detector)
        return Finder("dlib HOG", _release("dlib-bin", "dlib", extra="faces"), load, side=1200)

    @cached_property
    def text(self) -> Finder:
        def load() -> Look:
            from wordsight.models.detectors.ocr import text_reader

            return text_reader()

        release = _release("rapidocr", "rapidocr", extra="ocr")
        return Finder("RapidOCR PP-OCRv6-small", f"{release} openvino", load, side=3000)

    def tagger(self, subject: str, sentences: Mapping[str, str]) -> Finder | None:
        """A classifier has labels of its own. CLIP gets `sentences`, one for each of ours."""
        name = self._tagger_name(subject)
        if name and subject not in self._taggers:
            self._taggers[subject] = _tagger(name, choose_device(self._settings.device), sentences)
        return self._taggers.get(subject)

    def _tagger_name(self, subject: str) -> str | None:
        name: str | None = getattr(self._settings, f"{subject}_tagger")
        return name

    def _detector(self, name: str) -> Finder:
        checkpoint, device = find_checkpoint(name), choose_device(self._settings.device)
        if not checkpoint.is_built_as("ForObjectDetection"):
            raise UsageError(f"{name} is not an object detector")
        # A run in int8 wants speed, and bf16 is as near as a detector comes.
        wanted = self._settings.precision.replace("int8", "auto")
        settings = self._settings.model_copy(update={"precision": wanted})

        def load() -> Look:
            precision = pytorch_precision(checkpoint, device, settings)
            if device == "cpu" and _is_plain_detr(checkpoint):
                from wordsight.models.openvino.detr import Detr

                return Detr(checkpoint, precision)
            from wordsight.models.pytorch.detection import Detector

            return Detector(checkpoint, device, precision)

        return Finder(name, f"{checkpoint.revision} detector {device} {wanted}", load, side=800)


def _is_plain_detr(checkpoint: Checkpoint) -> bool:
    """With a processor that keeps an image's proportions, as the original's does."""
    size = checkpoint.read_json("preprocessor_config.json").get("size", 800)
    keeps_shape = isinstance(size, int) or {"shortest_edge", "longest_edge"} <= set(size)
    return checkpoint.config.get("model_type") == "detr" and keeps_shape


def _tagger(name: str, device: str, sentences: Mapping[str, str]) -> Finder:
    checkpoint = find_checkpoint(name)
    classifies = checkpoint.is_built_as("ForImageClassification")
    if not (classifies or (checkpoint.sees and not checkpoint.writes_about_images)):
        raise UsageError(f"{name} is neither an image classifier nor a CLIP model")

    def load() -> Look:
        from wordsight.models.pytorch.taggers import Classifier, ZeroShotClassifier

        if classifies:
            return Classifier(checkpoint, device)
        return ZeroShotClassifier(checkpoint, device, sentences)

    task = "classifier" if classifies else cache_key(sentences)
    return Finder(name, f"{checkpoint.revision} {task}", load, side=512)


def _release(package: str, module: str, extra: str) -> str:
    """These packages hold their weights, so a release is a revision."""
    try:
        return f"{module} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return f"{module} {require(module, extra).__version__}"
