"""Load a checkpoint with transformers, quietly, with failures as one line."""

from pathlib import Path
from typing import Any

import torch
import transformers
from numpy.typing import NDArray
from tokenizers import Tokenizer

from wordsight.errors import UsageError, first_line
from wordsight.models.hub import Checkpoint

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()

_DTYPES = {"auto": "auto", "bf16": torch.bfloat16, "fp32": torch.float32}


def load(auto_class: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    try:
        return auto_class.from_pretrained(checkpoint.folder, trust_remote_code=False, **options)
    except Exception as error:  # transformers, safetensors and torch each have their own
        raise UsageError(f"cannot load {checkpoint.name}: {first_line(error)}") from error


def load_trained(auto_class: Any, checkpoint: Checkpoint, **options: Any) -> Any:
    """transformers would fill weights that it does not find with noise."""
    options = {"dtype": torch.float32, "output_loading_info": True} | options
    model, report = load(auto_class, checkpoint, **options)
    if missing := sorted(report["missing_keys"]):
        raise UsageError(f"cannot load {checkpoint.name}: it has no weights for {missing[0]}")
    return model


def load_matcher(checkpoint: Checkpoint, precision: str) -> Any:
    return load_trained(transformers.AutoModel, checkpoint, dtype=_DTYPES[precision])


def load_tokenizer(checkpoint: Checkpoint) -> tuple[Tokenizer, dict[str, Any], int | None]:
    """From any of its formats; with its settings, and the most positions that the network has."""
    given = load(transformers.AutoTokenizer, checkpoint)
    if not given.is_fast:
        raise UsageError(f"{checkpoint.name} has no tokenizer that the tokenizers library can run")
    network = load(transformers.AutoConfig, checkpoint).get_text_config()
    config = given.special_tokens_map | {"model_max_length": given.model_max_length}
    return given.backend_tokenizer, config, getattr(network, "max_position_embeddings", None)


def image_processor(checkpoint: Checkpoint) -> Any:
    """Pillow's version, so that results do not depend on whether torchvision is installed."""
    return load(transformers.AutoImageProcessor, checkpoint, backend="pil")


def load_model(checkpoint: Checkpoint, precision: str) -> Any:
    """The network with its text-writing head."""
    auto_class: Any = transformers.AutoModelForCausalLM
    if checkpoint.sees:
        auto_class = transformers.AutoModelForImageTextToText
    elif checkpoint.config.get("is_encoder_decoder"):
        auto_class = transformers.AutoModelForSeq2SeqLM
    model, report = load(auto_class, checkpoint, dtype=_DTYPES[precision], output_loading_info=True)
    # An encoder's pooler plays no part in writing, and TrOCR has none.
    if any(".pooler." not in key for key in report["missing_keys"]) or not model.can_generate():
        raise UsageError(f"{checkpoint.name} cannot write text: it lacks a trained language head")
    return model


def pickled_tensors(path: Path) -> dict[str, NDArray[Any]]:
    """From an older checkpoint's .bin file. Those in bf16 come as their bits."""
    tensors = torch.load(path, map_location="cpu", weights_only=True)
    return {
        name: (each.view(torch.uint16) if each.dtype == torch.bfloat16 else each).detach().numpy()
        for name, each in tensors.items()
    }
