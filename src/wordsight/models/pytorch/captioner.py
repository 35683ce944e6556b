"""A model that captions an image and takes no question, such as BLIP or ViT-GPT2."""

from typing import Any

import torch
from PIL.Image import Image
from transformers import AutoProcessor, AutoTokenizer

from wordsight.errors import RowError, first_line
from wordsight.models.detectors.findings import proportioned
from wordsight.models.hub import Checkpoint
from wordsight.models.protocols import Completion, Request
from wordsight.models.pytorch.pretrained import image_processor, load
from wordsight.records import Reply

# As in Images in Language Space: BLIP's own settings, and ViT-GPT2's for the others.
_BLIP_START = "a picture of"
_BLIP_SEARCH = {"num_beams": 3, "min_length": 10, "max_length": 30}
_SEARCH = {"num_beams": 4, "max_new_tokens": 100}


class Captioner:
    def __init__(self, checkpoint: Checkpoint, model: Any) -> None:
        self._name = checkpoint.name
        self._model = model
        self._tokenizer = load(AutoTokenizer, checkpoint)
        if model.config.model_type == "vision-encoder-decoder":  # these name no processor
            self._processor = image_processor(checkpoint)
        else:
            self._processor = load(AutoProcessor, checkpoint)

    @torch.inference_mode()
    def __call__(self, request: Request, images: list[Image]) -> Completion:
        blip = self._model.config.model_type == "blip"
        try:
            start = {"text": _BLIP_START} if blip else {}
            inputs = self._processor(images=proportioned(images[0]), return_tensors="pt", **start)
            output = self._model.generate(
                **inputs.to(self._model.device, self._model.dtype),
                **(_BLIP_SEARCH if blip else _SEARCH),
                do_sample=False,
                length_penalty=1.0,
                output_scores=True,
                return_dict_in_generate=True,
            )
        except (ValueError, TypeError) as error:
            raise RowError(f"{self._name} cannot caption the image: {first_line(error)}") from error
        written = int((output.beam_indices[0] >= 0).sum())
        text = self._tokenizer.decode(output.sequences[0, -written:], skip_special_tokens=True)
        # A beam's score is the mean over its tokens.
        reply = Reply(" ".join(text.split()), float(output.sequences_scores[0]) * written)
        return Completion((reply,))
