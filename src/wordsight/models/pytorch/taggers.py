"""One label for a whole image: by a classifier's own head, or by CLIP's match with sentences."""

from collections.abc import Mapping, Sequence

import torch
from PIL.Image import Image
from transformers import (
    AutoModelForImageClassification,
    AutoModelForZeroShotImageClassification,
    AutoTokenizer,
)

from wordsight.models.detectors.findings import Finding, proportioned
from wordsight.models.hub import Checkpoint
from wordsight.models.pytorch.pretrained import image_processor, load, load_trained


class Classifier:
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        self._processor = image_processor(checkpoint)
        self._model = load_trained(AutoModelForImageClassification, checkpoint).to(device)
        self._labels = [name for _, name in sorted(self._model.config.id2label.items())]

    @torch.inference_mode()
    def __call__(self, image: Image) -> list[Finding]:
        inputs = self._processor(images=proportioned(image), return_tensors="pt")
        return _likeliest(self._labels, self._model(**inputs.to(self._model.device)).logits[0])


class ZeroShotClassifier:
    def __init__(self, checkpoint: Checkpoint, device: str, sentences: Mapping[str, str]) -> None:
        self._processor = image_processor(checkpoint)
        self._model = load_trained(AutoModelForZeroShotImageClassification, checkpoint).to(device)
        self._labels = list(sentences)
        # SigLIP reads a sentence from its last position, so it needs the padding it was trained on.
        length = self._model.config.text_config.max_position_embeddings
        tokens = load(AutoTokenizer, checkpoint)(
            list(sentences.values()), padding="max_length", max_length=length, return_tensors="pt"
        )
        with torch.inference_mode():
            texts = self._model.get_text_features(**tokens.to(device)).pooler_output
            self._texts = torch.nn.functional.normalize(texts) * self._model.logit_scale.exp()

    @torch.inference_mode()
    def __call__(self, image: Image) -> list[Finding]:
        inputs = self._processor(images=proportioned(image), return_tensors="pt")
        seen = self._model.get_image_features(**inputs.to(self._model.device)).pooler_output
        return _likeliest(self._labels, self._texts @ torch.nn.functional.normalize(seen)[0])


def _likeliest(labels: Sequence[str], logits: torch.Tensor) -> list[Finding]:
    score, best = logits.softmax(0).max(0)
    return [Finding(labels[int(best)], float(score))]
