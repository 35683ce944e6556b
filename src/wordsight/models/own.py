"""A caller's own models: checked as they come in, and given the members that they leave out."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from wordsight.errors import UsageError
from wordsight.models.protocols import CHUNK_REQUESTS

_COMPLETER = {"chunk_requests": CHUNK_REQUESTS, "hosted": False}
_LANGUAGE_MODEL = _COMPLETER | {
    "continues_text": False,
    "prompt_limit": 2048,
    # English has about four bytes a token, so this leaves room.
    "count_tokens": lambda text: len(text.encode(errors="ignore")) // 3 + 1,
    "readable": lambda text: text,
}
# For each role, the members that a model must have, and the defaults of the others.
_MEMBERS: dict[str, tuple[tuple[str, ...], Mapping[str, Any]]] = {
    "llm": (("identity", "complete"), _LANGUAGE_MODEL),
    "second_llm": (("identity", "complete"), _LANGUAGE_MODEL),
    "vision": (("identity", "complete"), _COMPLETER | {"answers_questions": True}),
    "embedder": (("identity", "embed"), {}),
    "matcher": (("identity", "embed", "side", "embed_images", "logits"), {}),
}
ROLES = tuple(_MEMBERS)


class _WithDefaults:
    def __init__(self, model: object, defaults: Mapping[str, Any]) -> None:
        vars(self).update(defaults, _model=model)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_model"), name)


def own_models(options: Mapping[str, Any]) -> dict[str, Any]:
    """By role, the options that are models and not names, each fit for its Protocol."""
    return {
        role: _adapted(role, model)
        for role, model in options.items()
        if role in _MEMBERS and not isinstance(model, str | PathLike | None)
    }


def _adapted(role: str, model: object) -> object:
    required, defaults = _MEMBERS[role]
    kind = type(model).__name__
    if missing := [name for name in required if not hasattr(model, name)]:
        raise UsageError(
            f"{role} must be a model's name, or an object with {', '.join(required)}: "
            f"this {kind} lacks {', '.join(missing)} (see wordsight.models.protocols)"
        )
    lacking = {n: value for n, value in {"name": kind, **defaults}.items() if not hasattr(model, n)}
    return _WithDefaults(model, lacking) if lacking else model
