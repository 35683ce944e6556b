"""Ask transformers, once, how a model frames its prompts and ends its replies."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from transformers import AutoConfig, AutoTokenizer

from wordsight.errors import UsageError
from wordsight.models.hub import Checkpoint
from wordsight.models.local.vocabulary import Frame
from wordsight.models.pytorch.pretrained import load

_PROMPT = "WORDSIGHT"
_USUAL_CONTEXT = 2048  # for models with no limit of their own, such as BLOOM


def save_vocabulary(checkpoint: Checkpoint, folder: Path) -> None:
    tokenizer, config = load(AutoTokenizer, checkpoint), load(AutoConfig, checkpoint)
    if not tokenizer.is_fast:
        raise UsageError(f"{checkpoint.name} has no tokenizer that the tokenizers library can run")
    tokenizer.backend_tokenizer.no_truncation()
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "frame.json").write_text(json.dumps(asdict(_frame(checkpoint, tokenizer, config))))


def _frame(checkpoint: Checkpoint, tokenizer: Any, config: Any) -> Frame:
    def encode(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False))

    opening, closing = _chat_template(checkpoint, tokenizer)
    body, whole = encode(_PROMPT), tokenizer.encode(_PROMPT)
    start = whole[: whole.index(body[0])]
    before, after = start, whole[len(start) + len(body) :]
    if opening or closing:
        before, after = encode(opening.rstrip(" ")), encode(closing)

    ends = checkpoint.read_json("generation_config.json").get("eos_token_id")
    ends = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None}
    pieces = tokenizer.backend_tokenizer.decode_batch([[token] for token in range(len(tokenizer))])
    line_ends = {n for n, piece in enumerate(pieces) if piece.lstrip(" .").startswith("\n")}
    punctuation = {n for n, piece in enumerate(pieces) if piece in (".", "\n", "\n\n", ".\n")}

    # SentencePiece marks a word's start by itself; other tokenizers need the space given.
    space = "" if encode(" a") == encode("a") or len(encode(" a")) > 1 else " "
    limits = [getattr(config.get_text_config(), "max_position_embeddings", None)]
    limits.append(tokenizer.model_max_length if tokenizer.model_max_length < 10**9 else None)
    return Frame(
        before=before,
        start=start,
        space=space,
        picture=encode(_picture_text(config)) if hasattr(config, "scale_factor") else [],
        after=after,
        prompt_lead=space if opening.endswith(" ") else "",
        reply_lead="" if config.is_encoder_decoder or closing[-1:].isspace() else space,
        stops=sorted(ends | line_ends),
        endings=sorted(ends | punctuation),
        # Byte-level tokenizers lose nothing, and lend this name to their end token.
        unknown=None
        if tokenizer.unk_token_id not in encode("\U000f0000")
        else tokenizer.unk_token_id,
        context=min(filter(None, limits), default=_USUAL_CONTEXT),
    )


def _chat_template(checkpoint: Checkpoint, tokenizer: Any) -> tuple[str, str]:
    """The text before and after a user's prompt, leaving out any image."""
    template = checkpoint.read_json("chat_template.json").get("chat_template")
    if not (template or tokenizer.chat_template):
        return "", ""
    parts = [{"type": "image"}, {"type": "text", "text": _PROMPT}]
    text = tokenizer.apply_chat_template(
        [{"role": "user", "content": parts if checkpoint.sees else _PROMPT}],
        chat_template=template,
        add_generation_prompt=True,
        enable_thinking=False,
        tokenize=False,
    )
    opening, _, closing = text.partition(_PROMPT)
    return opening.removesuffix("<image>"), closing


def _picture_text(config: Any) -> str:
    """SmolVLM's tokens for one whole image, with no tiles."""
    side = config.vision_config.image_size // config.vision_config.patch_size // config.scale_factor
    return f"<fake_token_around_image><global-img>{'<image>' * side**2}<fake_token_around_image>"
