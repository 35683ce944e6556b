"""Token counts for a model whose tokenizer is out of reach."""

import re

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
