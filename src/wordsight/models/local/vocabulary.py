"""Text to tokens and back, in the frame that a model expects around a prompt."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tokenizers import Tokenizer

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Frame:
    """What transformers knows about a model's prompts, saved so that runs need not import it."""

    before: list[int]  # start tokens and the opening of the chat template
    start: list[int]  # start tokens alone, for a raw prompt
    picture: list[int]  # the tokens that stand for one image
    after: list[int]
    space: str  # what starts a word: a space, or nothing where the tokenizer marks it by itself
    prompt_lead: str  # the same or nothing, as the template has it before the prompt
    reply_lead: str  # likewise before a reply
    stops: list[int]  # tokens that end a reply
    endings: list[int]  # tokens whose probabilities add up to "the answer ends here"
    unknown: int | None
    context: int


def encodable(text: str) -> str:
    """Without the half of an emoji that ends a post cut short, which tokenizers refuse."""
    return text.encode(errors="ignore").decode()


class Vocabulary:
    def __init__(self, folder: Path) -> None:
        self.frame = Frame(**json.loads((folder / "frame.json").read_bytes()))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        # A user's "</s>" or "<image>" is text, never a control token.
        self._tokenizer.encode_special_tokens = True
        self._controls = {
            token
            for token, added in self._tokenizer.get_added_tokens_decoder().items()
            if added.special and token != self.frame.unknown
        }

    def encode(self, text: str) -> Tokens:
        tokens = self._tokenizer.encode(encodable(text), add_special_tokens=False).ids
        if self._controls.isdisjoint(tokens):
            return tuple(tokens)
        # SentencePiece vocabularies also hold their control tokens as ordinary pieces.
        return tuple(token for token in tokens if token not in self._controls)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._tokenizer.decode(list(tokens))).strip()

    def prompt(self, text: str, pictures: int = 0, raw: bool = False) -> Tokens:
        frame = self.frame
        if raw:
            return (*frame.start, *self.encode(text))
        body = self.encode(frame.prompt_lead + text)
        return (*frame.before, *frame.picture * pictures, *body, *frame.after)

    def reply(self, text: str, mid_line: bool = False) -> Tokens:
        lead = self.frame.space if mid_line else self.frame.reply_lead
        return self.encode(lead + text) if text else ()

    def readable(self, text: str) -> str:
        text = encodable(text)
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        lost = {
            position
            for token, span in zip(encoding.ids, encoding.offsets, strict=True)
            if token == self.frame.unknown or token in self._controls
            for position in range(*span)
        }
        return "".join(character for i, character in enumerate(text) if i not in lost)
