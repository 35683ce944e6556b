"""The finders that a run's settings name. Each imports its runtime only for a new image."""

from collections.abc import Mapping
from functools import cached_property
from importlib import import_module, metadata
from types import ModuleType

from wordsight.errors import UsageError, require
from wordsight.files.cache import cache_key
from wordsight.models.detectors.findings import Finder, Finding, Look, Spotter, plain_ground
from wordsight.models.detectors.ocr_lines import TextLine
from wordsight.models.hub import Checkpoint, find_checkpoint
from wordsight.models.local.runtimes import choose_device, pytorch_precision
from wordsight.settings import Settings

_OCR = "RapidOCR PP-OCRv6-small"
_TAGGERS = {"tags": ("type", "indoor", "outdoor"), "faces": ("expression",)}


class Finders:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._taggers: dict[str, Spotter] = {}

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
    def objects(self) -> Spotter:
        return self._detector(self._settings.object_detector)

    @cached_property
    def faces(self) -> Spotter:
        def load() -> Look:
            from wordsight.models.detectors.faces import FaceDetector

            return FaceDetector()

        if self._settings.face_detector:
            return self._detector(self._settings.face_detector)
        return Finder(
            "dlib HOG", _release("dlib-bin", "dlib", extra="faces"), load, 1200, list[Finding]
        )

    @cached_property
    def text(self) -> Finder[list[TextLine]]:
        return Finder(_OCR, _ocr_release(), lambda: _ocr().read_lines, 3000, list[TextLine])

    @cached_property
    def text_length(self) -> Finder[float]:
        return Finder(_OCR, f"{_ocr_release()} glance", lambda: _ocr().text_length, 256, float)

    @cached_property
    def plain_ground(self) -> Finder[float]:
        return Finder("tones", "plain ground", lambda: plain_ground, 64, float)

    def tagger(self, subject: str, sentences: Mapping[str, str]) -> Spotter | None:
        """A classifier has labels of its own. CLIP gets `sentences`, one for each of ours."""
        name = self._tagger_name(subject)
        if name and subject not in self._taggers:
            self._taggers[subject] = _tagger(name, choose_device(self._settings.device), sentences)
        return self._taggers.get(subject)

    def _tagger_name(self, subject: str) -> str | None:
        name: str | None = getattr(self._settings, f"{subject}_tagger")
        return name

    def _detector(self, name: str) -> Spotter:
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

        return Finder(
            name, f"{checkpoint.revision} detector {device} {wanted}", load, 800, list[Finding]
        )


def _ocr() -> ModuleType:
    return import_module("wordsight.models.detectors.ocr")


def _ocr_release() -> str:
    return f"rapidocr {metadata.version('rapidocr')}"


def _is_plain_detr(checkpoint: Checkpoint) -> bool:
    """With a processor that keeps an image's proportions, as the original's does."""
    size = checkpoint.read_json("preprocessor_config.json").get("size", 800)
    keeps_shape = isinstance(size, int) or {"shortest_edge", "longest_edge"} <= set(size)
    return checkpoint.config.get("model_type") == "detr" and keeps_shape


def _tagger(name: str, device: str, sentences: Mapping[str, str]) -> Spotter:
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
    return Finder(name, f"{checkpoint.revision} {task}", load, 512, list[Finding])


def _release(package: str, module: str, extra: str) -> str:
    """These packages hold their weights, so a release is a revision."""
    try:
        return f"{module} {metadata.version(package)}"
    except metadata.PackageNotFoundError:
        return f"{module} {require(module, extra).__version__}"
