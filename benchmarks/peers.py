"""The usual ways to do wordsight's work, each as a program of its own, for speed.py to time.

Usage: peers.py PEER MODEL ROWS.jsonl. It prints the seconds spent after loading.
"""

import json
import os
import sys
import time
from pathlib import Path

import torch
import transformers
from PIL import Image

ANSWER_TOKENS = 10
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH_SCALE = 8 if DEVICE == "cuda" else 1
torch.backends.cuda.enable_cudnn_sdp(False)  # slow where shapes keep changing


def chunks(rows, size):
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def prompt(row):
    return f"Context: {row['description']}\nQuestion: {row['question']} Short answer:"


def best_dtype():
    if DEVICE == "cuda":
        return "bfloat16"
    from wordsight.models.openvino.compiled import cpu_has_bf16

    return "bfloat16" if cpu_has_bf16() else "float32"


def vision(name):
    """The vision model asked directly, or for a caption: batched, bf16, no tiling."""
    model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=best_dtype())
    return asking(model.to(DEVICE), name)


def optimum(name):
    """The same through optimum-intel, with int8 weights. It needs an environment of its own."""
    from optimum.intel import OVModelForVisualCausalLM

    folder = Path(sys.prefix) / "converted" / Path(name).name
    if not folder.exists():
        converted = OVModelForVisualCausalLM.from_pretrained(name, export=True, load_in_8bit=True)
        converted.save_pretrained(folder)
    return asking(OVModelForVisualCausalLM.from_pretrained(folder), name)


def asking(model, name):
    processor = transformers.AutoProcessor.from_pretrained(
        name, do_image_splitting=False, size={"longest_edge": 512}
    )
    processor.tokenizer.padding_side = "left"

    def text(row):
        asked = "question" in row
        ask = (
            f"{row['question']} Give a very brief answer."
            if asked
            else "Write a short caption for this image."
        )
        chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": ask}]}]
        start = "" if asked else " A photo of"
        return processor.apply_chat_template(chat, add_generation_prompt=True) + start

    def run(rows):
        for batch in chunks(rows, 16 * BATCH_SCALE):
            images = [[Image.open(row["image"]).convert("RGB")] for row in batch]
            inputs = processor(
                text=list(map(text, batch)), images=images, padding=True, return_tensors="pt"
            ).to(DEVICE)
            limit = ANSWER_TOKENS if "question" in batch[0] else 30
            yield from processor.batch_decode(model.generate(**inputs, max_new_tokens=limit))

    return run


def text_model(name, dtype, batch_size):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    if transformers.AutoConfig.from_pretrained(name).is_encoder_decoder:
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name, dtype=dtype)
    else:
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
        tokenizer.padding_side = "left"
    model.to(DEVICE)

    def framed(row):
        if not tokenizer.chat_template:
            return prompt(row)
        chat = [{"role": "user", "content": prompt(row)}]
        return tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)

    def run(rows):
        for batch in chunks(sorted(map(framed, rows), key=len), batch_size):
            inputs = tokenizer(batch, padding=True, return_tensors="pt").to(DEVICE)
            written = model.generate(**inputs, max_new_tokens=ANSWER_TOKENS, do_sample=False)
            yield from tokenizer.batch_decode(written)

    return run


def ctranslate2(name):
    import ctranslate2

    from wordsight.files.cache import weights_folder

    folder = weights_folder() / f"{Path(name).name}-ctranslate2-int8"
    if not folder.exists():
        ctranslate2.converters.TransformersConverter(name).convert(str(folder), quantization="int8")
    translator = ctranslate2.Translator(
        str(folder), compute_type="int8", intra_threads=min(os.cpu_count(), 16)
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def run(rows):
        tokens = [tokenizer.convert_ids_to_tokens(tokenizer.encode(prompt(row))) for row in rows]
        for result in translator.translate_batch(
            tokens, max_batch_size=32, beam_size=1, max_decoding_length=ANSWER_TOKENS
        ):
            yield tokenizer.convert_tokens_to_string(result.hypotheses[0])

    return run


PEERS = {
    "vision": vision,
    "optimum": optimum,
    "one-at-a-time": lambda name: text_model(name, "float32", 1),
    "batched": lambda name: text_model(name, best_dtype(), 32 * BATCH_SCALE),
    "ctranslate2": ctranslate2,
}

if __name__ == "__main__":
    peer, name, table = sys.argv[1:]
    rows = [json.loads(line) for line in Path(table).read_text().splitlines()]
    run = PEERS[peer](name)
    started = time.perf_counter()
    replies = list(run(rows))
    assert len(replies) == len(rows)
    print(time.perf_counter() - started)
