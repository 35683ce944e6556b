"""The models that a run's settings name, each found when it is first needed."""

from functools import cached_property

from wordsight.errors import UsageError
from wordsight.models.hub import find_checkpoint
from wordsight.models.local import LocalModel
from wordsight.models.protocols import Completer, Embedder, LanguageModel
from wordsight.models.runtimes import choose_device, choose_runtime
from wordsight.settings import Settings


class Models:
    def __init__(self, settings: Settings, **own: Completer | Embedder) -> None:
        self._settings = settings
        vars(self).update(own)  # a caller's own model stands in for the property of that name

    def names(self) -> dict[str, str]:
        """The models that the method uses, by role."""
        parts = self._settings.parts
        used = {
            "vision": parts.words or parts.vision_answers,
            "llm": parts.llm_answers,
            "embedder": bool(self._settings.examples) and parts.llm_answers,
        }
        return {role: getattr(self._settings, role) for role, is_used in used.items() if is_used}

    def identities(self) -> dict[str, str]:
        return {role: getattr(self, role).identity for role in self.names()}

    @cached_property
    def llm(self) -> LanguageModel:
        if self._settings.llm.startswith("openai:"):
            from wordsight.models.server import ServerModel

            return ServerModel(self._settings)
        checkpoint = find_checkpoint(self._settings.llm)
        if checkpoint.config.get("model_type") in TUNED_VISION_TYPES:
            raise UsageError(f"{checkpoint.name} is a vision model: give it to --vision")
        return LocalModel(checkpoint, choose_runtime(checkpoint, self._settings))

    @cached_property
    def vision(self) -> Completer:
        checkpoint = find_checkpoint(self._settings.vision)
        if checkpoint.config.get("model_type") not in TUNED_VISION_TYPES:
            raise UsageError(f"{checkpoint.name} is not an image-to-text model")
        return LocalModel(checkpoint, choose_runtime(checkpoint, self._settings))

    @cached_property
    def embedder(self) -> Embedder:
        from wordsight.models.pytorch.runtime import SentenceEmbedder

        checkpoint = find_checkpoint(self._settings.embedder)
        return SentenceEmbedder(checkpoint, choose_device(self._settings.device))


TUNED_VISION_TYPES = ("idefics3", "smolvlm")
