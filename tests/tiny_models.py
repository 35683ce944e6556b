"""Small random checkpoints of the tuned architectures, with the real models' tokenizers."""

import shutil

import torch
import transformers

from wordsight.models.hub import find_checkpoint

_SIZES = {
    "hidden_size": 128,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
_LLAMA = _SIZES | {"model_type": "llama", "num_key_value_heads": 1, "vocab_size": 49280}
# As in SmolVLM at 2.2B, the side is no multiple of the patch.
_EYES = _SIZES | {"image_size": 90, "patch_size": 14}
_KINDS = {
    "t5": (
        "google/flan-t5-small",
        transformers.AutoModelForSeq2SeqLM,
        {"d_model": 128, "d_ff": 256, "num_layers": 2, "num_heads": 2, "decoder_start_token_id": 0},
    ),
    "idefics3": (
        "HuggingFaceTB/SmolVLM-256M-Instruct",
        transformers.AutoModelForImageTextToText,
        {"vision_config": _EYES, "text_config": _LLAMA, "scale_factor": 3, "image_token_id": 49190},
    ),
    "siglip": (
        "google/siglip2-base-patch16-224",
        transformers.AutoModel,
        {"vision_config": _EYES, "text_config": _SIZES | {"vocab_size": 256_000}},
    ),
    "bert": ("sentence-transformers/all-MiniLM-L6-v2", transformers.AutoModel, _SIZES),
}


def tiny_checkpoint(kind, folder):
    source, auto_class, config = _KINDS[kind]
    weights = shutil.ignore_patterns("model*", "pytorch_model*")
    shutil.copytree(find_checkpoint(source).folder, folder, ignore=weights)
    torch.manual_seed(0)
    model = auto_class.from_config(transformers.AutoConfig.for_model(kind, **config))
    model.save_pretrained(folder)
    return folder
