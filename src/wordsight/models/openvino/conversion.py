"""Convert a checkpoint, and keep its graphs only if they compute rightly on this CPU."""

import logging
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image

from wordsight.errors import UsageError, first_line
from wordsight.models.hub import Checkpoint
from wordsight.models.local.decoding import Indices, Network, Prefix, Prompt
from wordsight.models.local.frames import vocabulary_of
from wordsight.models.openvino import networks, reference, towers
from wordsight.models.openvino.architectures import full_config
from wordsight.models.openvino.compiled import release_freed_memory
from wordsight.models.openvino.graphs import bert, int8, llama, siglip, t5
from wordsight.models.openvino.graphs.layers import Arithmetic
from wordsight.models.openvino.reference import Array

log = logging.getLogger(__name__)

# What a graph computed, and what it should have: a row for each token or image.
Trials: TypeAlias = Iterator[tuple[Array, Array]]

# Sound int8 graphs reach 0.99 or more, and faulty kernels have given 0.04.
LEAST_CORRELATION = 0.97
_PROMPT = "A brown dog runs along the beach with a red ball. What is the dog carrying?"
_REPLY = "a red ball"


def convert(checkpoint: Checkpoint, folder: Path, precision: str) -> None:
    """In the fastest arithmetic that passes the check."""
    build, trials = _CONVERSIONS[checkpoint.model_type]
    for arithmetic in _arithmetics(precision):
        try:
            build(checkpoint, folder, arithmetic)
            agreement = np.min([_correlation(*pair) for pair in trials(checkpoint, folder)])
        except RuntimeError as error:  # OpenVINO has no kernel for this CPU
            fault = first_line(error)
        else:
            if agreement >= LEAST_CORRELATION:
                release_freed_memory()
                return
            fault = f"its results correlate {agreement:.2f} with the right ones"
        log.info("%s failed its check in %s arithmetic: %s", checkpoint.name, arithmetic, fault)
    other = "fp32" if precision == "int8" else "bf16"
    raise UsageError(
        f"{checkpoint.name} does not compute rightly in {precision} on this CPU ({fault}): "
        f"try --precision {other}"
    )


def _arithmetics(precision: str) -> tuple[Arithmetic, ...]:
    if precision == "fp32":
        return ("fp32",)
    plainer: tuple[Arithmetic, ...] = ("grouped", "weights-only")
    return ("rotated", *plainer) if int8.rotated_is_sound() else plainer


def _correlation(found: Array, right: Array) -> float:
    return float(np.mean([np.corrcoef(*pair)[0, 1] for pair in zip(found, right, strict=True)]))


def _t5_trials(checkpoint: Checkpoint, folder: Path) -> Trials:
    prompt, reply = _tokens(checkpoint)
    right = reference.t5(checkpoint, prompt, reply)
    yield _logprobs(networks.T5Network(folder), prompt, reply, np.arange(right.shape[1])), right


def _llama_trials(checkpoint: Checkpoint, folder: Path) -> Trials:
    prompt, reply = _tokens(checkpoint)
    right = reference.llama(checkpoint, prompt + reply)[len(prompt) - 1 :]
    yield _logprobs(networks.LlamaNetwork(folder), prompt, reply, np.arange(right.shape[1])), right


def _smolvlm_trials(checkpoint: Checkpoint, folder: Path) -> Trials:
    pixels = _picture(checkpoint)
    found = towers.SiglipImages(folder).encode(pixels[None])[0]
    yield found, reference.smolvlm_image(checkpoint, pixels)
    yield from _llama_trials(checkpoint, folder)


def _siglip_trials(checkpoint: Checkpoint, folder: Path) -> Trials:
    pixels, texts = _picture(checkpoint), towers.SiglipTexts(folder, checkpoint)
    yield texts.encode([_REPLY]), reference.siglip_text(checkpoint, texts.tokens(_REPLY))
    found = towers.SiglipImages(folder).encode(pixels[None])
    yield found, reference.siglip_image(checkpoint, pixels)


def _bert_trials(checkpoint: Checkpoint, folder: Path) -> Trials:
    tokens = np.linspace([0], [checkpoint.config["vocab_size"] - 1], 12, dtype=np.int64).T
    found = networks.BertEncoder(folder).encode(tokens, tokens >= 0)[0].copy()
    yield found, reference.bert(checkpoint, tokens[0].tolist())


def _tokens(checkpoint: Checkpoint) -> tuple[list[int], list[int]]:
    vocabulary = vocabulary_of(checkpoint)
    return list(vocabulary.prompt(_PROMPT)), list(vocabulary.reply(_REPLY))


def _logprobs(network: Network, prompt: list[int], reply: list[int], tokens: Indices) -> Array:
    """Beside a shorter prompt, so that padding is tried too."""
    decoding = network.read([Prompt(Prefix(), tuple(each)) for each in (reply, prompt)])
    rows = [decoding.logprobs(np.array([1]), tokens)]
    for token in reply:
        decoding.advance(np.arange(2), np.full(2, token))
        rows.append(decoding.logprobs(np.array([1]), tokens))
    return np.array(rows)


def _picture(checkpoint: Checkpoint) -> Array:
    """Smooth patches of colour, which are more like a photo than noise is."""
    side = full_config(checkpoint)["vision_config"]["image_size"]
    colours = np.random.default_rng(0).integers(256, size=(12, 12, 3), dtype=np.uint8)
    return np.array(Image.fromarray(colours).resize((side, side)))


_CONVERSIONS: dict[
    str, tuple[Callable[[Checkpoint, Path, Arithmetic], None], Callable[[Checkpoint, Path], Trials]]
] = {
    "t5": (t5.convert, _t5_trials),
    "llama": (llama.convert, _llama_trials),
    "idefics3": (siglip.convert_smolvlm, _smolvlm_trials),
    "smolvlm": (siglip.convert_smolvlm, _smolvlm_trials),
    "bert": (bert.convert, _bert_trials),
    "siglip": (siglip.convert_matcher, _siglip_trials),
}
