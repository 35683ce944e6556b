"""A language model behind an OpenAI-compatible server."""

from wordsight.models.server.model import ServerModel

__all__ = ["ServerModel"]
