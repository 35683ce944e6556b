"""Img2Prompt's captions: BLIP describes patches that matter to the question (Guo et al., 2023)."""

import math
import zlib
from typing import Any

import numpy as np
import torch
from PIL.Image import Image, Resampling
from transformers import AutoTokenizer, BlipForConditionalGeneration, BlipForImageTextRetrieval

from wordsight.errors import UsageError
from wordsight.models.hub import Checkpoint
from wordsight.models.local.vocabulary import encodable
from wordsight.models.pytorch.pretrained import load
from wordsight.records import Reply

PATCHES = 10
RELEVANCE_LAYER = 7
PREFIX = "a picture of"
LEAST_MATCH = 0.5
ROUNDS = 5  # the authors' code tries for ever
_MATCH = 1  # the matching head's classes are "no match" and "match"


class _Half:
    """One of the two models, with its own way of reading images and text."""

    def __init__(self, kind: Any, checkpoint: Checkpoint, device: str) -> None:
        self.model, report = load(kind, checkpoint, dtype=torch.float32, output_loading_info=True)
        if report["missing_keys"]:
            raise UsageError(f"{checkpoint.name} is not a {kind.__name__}: the matcher comes first")
        self.model.to(device).requires_grad_(False)
        self.tokenizer = load(AutoTokenizer, checkpoint)
        self.side = int(self.model.config.vision_config.image_size)
        self._mean, self._deviation = np.array(checkpoint.pixel_statistics, np.float32)

    def see(self, image: Image) -> Any:
        """One row for the class token, and one for each patch."""
        pixels = np.asarray(image.resize((self.side, self.side), Resampling.BICUBIC), np.float32)
        x = torch.from_numpy((pixels - self._mean) / self._deviation).permute(2, 0, 1)[None]
        return self.model.vision_model(x.to(self.model.device)).last_hidden_state[0]

    def read(self, texts: list[str]) -> Any:
        limit = self.model.config.text_config.max_position_embeddings
        options = {"padding": True, "truncation": True, "max_length": limit}
        texts = list(map(encodable, texts))
        return self.tokenizer(texts, return_tensors="pt", **options).to(self.model.device)


class PatchCaptioner:
    def __init__(self, matcher: Checkpoint, captioner: Checkpoint, device: str) -> None:
        self._matcher = _Half(BlipForImageTextRetrieval, matcher, device)
        self._writer = _Half(BlipForConditionalGeneration, captioner, device)
        shapes = [
            h.model.vision_model.embeddings.num_patches for h in (self._matcher, self._writer)
        ]
        if shapes[0] != shapes[1]:
            raise UsageError(f"{matcher.name} and {captioner.name} cut images into unlike patches")
        self.side = self._matcher.side

    def captions(self, image: Image, question: str, count: int, seed: int) -> list[Reply]:
        """Up to `count` distinct captions, each with the log-probability that it matches."""
        to_match, to_write = self._matcher.see(image), self._writer.see(image)
        # A little weight everywhere, so that there are always enough patches to draw.
        weights = self.relevance(to_match, question) + 1e-12
        kept: list[Reply] = []
        with torch.random.fork_rng():
            torch.manual_seed(zlib.crc32(f"{seed} {question}".encode(errors="replace")))
            for _ in range(ROUNDS):
                drawn = torch.multinomial(weights.expand(count, -1), min(PATCHES, len(weights)))
                rows = drawn.sort().values + 1
                texts = self._write(to_write[rows])
                matches = self._match(to_match[rows], texts).log_softmax(-1)[:, _MATCH].tolist()
                for text, match in zip(texts, matches, strict=True):
                    is_new = not any(text in each.text for each in kept)
                    if text and is_new and math.exp(match) >= LEAST_MATCH:
                        kept.append(Reply(text, match))
                if len(kept) >= count:
                    break
        return kept[:count]

    def relevance(self, features: Any, question: str) -> Any:
        """GradCAM: each patch's cross-attention, times the positive part of its gradient."""
        layers = self._matcher.model.text_encoder.encoder.layer
        # In the last layer, only the first token has a gradient.
        attention = layers[min(RELEVANCE_LAYER, len(layers) - 2)].crossattention.self
        seen: list[Any] = []
        hook = attention.register_forward_hook(lambda _, __, output: seen.append(output[1]))
        with hook, torch.enable_grad():
            tracked = features[None].detach().requires_grad_()
            logit = self._match(tracked, [question.rstrip("? ")])[0, _MATCH]
            (gradient,) = torch.autograd.grad(logit, seen)
        # Heads, the question's tokens without the two markers, patches without the class token.
        relevance = (seen[0].detach() * gradient.clamp(min=0))[0, :, 1:-1, 1:]
        return relevance.mean(dim=(0, 1)).nan_to_num()

    def _match(self, features: Any, texts: list[str]) -> Any:
        model, inputs = self._matcher.model, self._matcher.read(texts)
        states = model.text_encoder(
            input_ids=inputs["input_ids"],
            attention_mask=inputs["attention_mask"],
            encoder_hidden_states=features,
        ).last_hidden_state
        return model.itm_head(states[:, 0])

    def _write(self, features: Any) -> list[str]:
        config = self._writer.model.config.text_config
        start = self._writer.read([PREFIX] * len(features))["input_ids"][:, :-1]
        start[:, 0] = config.bos_token_id
        tokens = self._writer.model.text_decoder.generate(
            input_ids=start,
            encoder_hidden_states=features,
            eos_token_id=config.sep_token_id,
            pad_token_id=config.pad_token_id,
            do_sample=True,
            top_k=50,
            min_length=10,
            max_length=20,
        )[:, start.shape[1] :]
        decoded = self._writer.tokenizer.batch_decode(tokens, skip_special_tokens=True)
        return [text.strip() for text in decoded]
