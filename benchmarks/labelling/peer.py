"""The peer, as a user would write it: SigLIP 2 through transformers, batched, in bf16.

Usage: peer.py MODEL ROWS.jsonl OUT.npz LABEL... It saves each image's vector and logits.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoModel, AutoProcessor

BATCH = 32


@torch.inference_mode()
def main(name, table, output, *labels):
    model = AutoModel.from_pretrained(name, dtype=torch.bfloat16)
    processor = AutoProcessor.from_pretrained(name)
    texts = [f"this is a photo of {label}.".lower() for label in labels]
    tokens = processor(text=texts, padding="max_length", max_length=64, return_tensors="pt")
    words = unit(model.get_text_features(**tokens))
    paths = [json.loads(line)["image"] for line in Path(table).read_text().splitlines()]
    batches = []
    for start in range(0, len(paths), BATCH):
        images = (Image.open(path).convert("RGB") for path in paths[start : start + BATCH])
        # One at a time, so that a batch of large photos is never in memory at full size.
        pixels = [processor(images=image, return_tensors="pt").pixel_values for image in images]
        batches.append(unit(model.get_image_features(torch.cat(pixels).to(model.dtype))))
    vectors = torch.cat(batches)
    logits = vectors @ words.T * model.logit_scale.float().exp() + model.logit_bias.float()
    np.savez(output, vectors=vectors.numpy(), logits=logits.numpy())


def unit(features):
    return torch.nn.functional.normalize(features.pooler_output.float())


if __name__ == "__main__":
    main(*sys.argv[1:])
