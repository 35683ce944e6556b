"""Work out, once, how a model frames its prompts and ends its replies."""

import json
import re
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any, NoReturn

from tokenizers import Tokenizer, pre_tokenizers

from wordsight.errors import UsageError, first_line
from wordsight.models.hub import Checkpoint
from wordsight.models.local.converted import converted
from wordsight.models.local.vocabulary import Frame, Vocabulary
from wordsight.models.openvino.architectures import full_config, is_tuned

_PROMPT = "WORDSIGHT"
_USUAL_CONTEXT = 2048  # for models with no limit of their own, such as BLOOM
_NO_LIMIT = 10**9


def vocabulary_of(checkpoint: Checkpoint) -> Vocabulary:
    def save(folder: Path) -> None:
        tokenizer, config = read_tokenizer(checkpoint)
        tokenizer.save(str(folder / "tokenizer.json"))
        frame = _frame(checkpoint, tokenizer, config)
        (folder / "frame.json").write_text(json.dumps(asdict(frame)))

    return Vocabulary(converted(checkpoint, "vocabulary", save))


def read_tokenizer(checkpoint: Checkpoint) -> tuple[Tokenizer, dict[str, Any]]:
    """With its settings: special tokens as text, and `model_max_length` within the network's."""
    path, whole = checkpoint.folder / "tokenizer.json", full_config(checkpoint)
    config = checkpoint.read_json("special_tokens_map.json")
    config |= checkpoint.read_json("tokenizer_config.json")
    if path.exists() and (is_tuned(checkpoint, "writes") or is_tuned(checkpoint, "embeds")):
        try:
            tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises nothing narrower
            raise UsageError(f"cannot load {path}: {first_line(error)}") from error
        if checkpoint.model_type == "t5":  # SentencePiece drops the spaces around a text
            steps = [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
            tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)
        positions = whole.get("text_config", whole).get("max_position_embeddings")
    else:
        from wordsight.models.pytorch.pretrained import load_tokenizer

        tokenizer, known, positions = load_tokenizer(checkpoint)
        config |= known
    tokenizer.no_truncation()
    tokenizer.no_padding()
    limits = [n for n in (positions, config.get("model_max_length")) if n and n < _NO_LIMIT]
    config["model_max_length"] = int(min(limits, default=_USUAL_CONTEXT))
    marks = {name: mark for name, mark in config.items() if name.endswith("_token") and mark}
    texts = {name: mark["content"] for name, mark in marks.items() if isinstance(mark, dict)}
    return tokenizer, config | texts


def _frame(checkpoint: Checkpoint, tokenizer: Tokenizer, config: dict[str, Any]) -> Frame:
    def encode(text: str) -> list[int]:
        return list(tokenizer.encode(text, add_special_tokens=False).ids)

    opening, closing = _around_prompt(checkpoint, config)
    body, whole = encode(_PROMPT), tokenizer.encode(_PROMPT).ids
    start = whole[: whole.index(body[0])]
    before, after = start, whole[len(start) + len(body) :]
    if opening or closing:
        before, after = encode(opening.rstrip(" ")), encode(closing)

    ends = (checkpoint.read_json("generation_config.json") or checkpoint.config).get("eos_token_id")
    end, unknown = (tokenizer.token_to_id(config.get(f"{n}_token") or "") for n in ("eos", "unk"))
    ends = {n for n in (*(ends if isinstance(ends, list) else [ends]), end) if n is not None}
    pieces = tokenizer.decode_batch([[token] for token in range(tokenizer.get_vocab_size())])
    line_ends = {n for n, piece in enumerate(pieces) if piece.lstrip(" .").startswith("\n")}
    punctuation = {n for n, piece in enumerate(pieces) if piece in (".", "\n", "\n\n", ".\n")}

    # SentencePiece marks a word's start by itself; other tokenizers need the space given.
    space = "" if encode(" a") == encode("a") or len(encode(" a")) > 1 else " "
    follows_prompt = not (checkpoint.config.get("is_encoder_decoder") or closing[-1:].isspace())
    return Frame(
        before=before,
        start=start,
        space=space,
        picture=encode(_picture_text(full_config(checkpoint))),
        after=after,
        prompt_lead=space if opening.endswith(" ") else "",
        reply_lead=space if follows_prompt else "",
        stops=sorted(ends | line_ends),
        endings=sorted(ends | punctuation),
        # Byte-level tokenizers lose nothing, and lend this name to their end token.
        unknown=unknown if unknown in encode("\U000f0000") else None,
        context=config["model_max_length"],
    )


def _around_prompt(checkpoint: Checkpoint, config: dict[str, Any]) -> tuple[str, str]:
    """The chat template's text before and after a user's prompt, leaving out any image."""
    from jinja2 import TemplateError
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    def refuse(reason: str) -> NoReturn:
        raise TemplateError(reason)

    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    # These tags mark the replies for training, and print nothing.
    template = re.sub(
        r"(\{%-?\s*(?:end)?)generation(?=\s*-?%\})", r"\1with", checkpoint.chat_template
    )
    parts = [{"type": "image"}, {"type": "text", "text": _PROMPT}]
    try:
        text = environment.from_string(template).render(
            {name: mark for name, mark in config.items() if name.endswith("_token") and mark},
            messages=[{"role": "user", "content": parts if checkpoint.sees else _PROMPT}],
            add_generation_prompt=True,
            enable_thinking=False,
            tools=None,
            documents=None,
            raise_exception=refuse,
            strftime_now=time.strftime,
        )
    except (TemplateError, TypeError) as error:
        raise UsageError(f"the chat template of {checkpoint.name} failed: {error}") from error
    opening, _, closing = text.partition(_PROMPT)
    return opening.removesuffix("<image>"), closing


def _picture_text(config: dict[str, Any]) -> str:
    """SmolVLM's tokens for one whole image, with no tiles."""
    if "scale_factor" not in config:
        return ""
    vision = config["vision_config"]
    side = vision["image_size"] // vision["patch_size"] // config["scale_factor"]
    return f"<fake_token_around_image><global-img>{'<image>' * side**2}<fake_token_around_image>"
