"""Token counts for a model whose tokenizer is out of reach."""

import re

from wordsight.models.server.endpoint import OPENAI_URL

LARGE_CONTEXT = 32_768  # longer prompts cost much and add little
USUAL_CONTEXT = 4_096  # Ollama's default

# Runs of up to five letters, and then each digit, mark and line break.
_ASCII_PIECE = re.compile(r"[A-Za-z]{1,5}|[!-~\n]")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


def estimate_tokens(text: str) -> int:
    """A little high for prose, and about right for text full of links and hashtags."""
    other_bytes = len(text.encode(errors="ignore")) - len(text.encode("ascii", errors="ignore"))
    return len(_ASCII_PIECE.findall(text)) + (other_bytes + 1) // 2


def fewest_tokens(text: str) -> int:
    """A server that read fewer than this did not read the whole text."""
    return max(len(text.split()), len(_UNSPACED_SCRIPT.findall(text)) // 3)


def count_words(text: str) -> int:
    """In a script without spaces, a word has about two characters."""
    return max(len(text.split()), len(_UNSPACED_SCRIPT.findall(text)) // 2)


def context_size(url: str, stated: int | None, listed: int | None) -> int:
    """As the user states it, or else as the server lists it."""
    usual = LARGE_CONTEXT if url == OPENAI_URL else USUAL_CONTEXT
    return stated or min(listed or usual, LARGE_CONTEXT)
