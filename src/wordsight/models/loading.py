"""The models that a run's settings name, each found when it is first needed."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial

from wordsight.errors import UsageError
from wordsight.models.aids import Aids
from wordsight.models.detectors.finders import Finders
from wordsight.models.hub import find_checkpoint, without_downloads
from wordsight.models.local.embedding import MODULES, SentenceEmbedder
from wordsight.models.local.general import GeneralVisionModel
from wordsight.models.local.matcher import LocalMatcher
from wordsight.models.local.model import LocalModel, local_llm
from wordsight.models.local.runtimes import choose_runtime
from wordsight.models.openvino.architectures import TUNED
from wordsight.models.own import ROLES, own_models
from wordsight.models.protocols import Completer, Embedder, LanguageModel, Matcher, VisionModel
from wordsight.models.server.budget import Budget
from wordsight.models.server.model import PREFIX, ServerModel
from wordsight.settings import Settings


class Models:
    def __init__(self, settings: Settings, **own: Completer | Embedder) -> None:
        self.settings = settings
        self.finders = Finders(settings)
        self.aids = Aids(settings)
        self._own = own
        vars(self).update(own_models(own))  # each stands in for the property of its name

    def portable(self) -> dict[str, Completer | Embedder]:
        """The models that another process cannot find from the settings, by role."""
        return self._own | {role: getattr(self, role) for role in self._on_server}

    @property
    def _on_server(self) -> list[str]:
        named = {"llm": self.settings.llm, "vision": self.settings.vision}
        return [r for r, name in named.items() if name.startswith(PREFIX) and r not in self._own]

    @cached_property
    def budget(self) -> Budget | None:
        """What the run has spent on its server, if it has one. Both models draw on it."""
        limits = self.settings.max_requests, self.settings.max_tokens
        return Budget(*limits) if self._on_server else None

    @property
    def hosted(self) -> set[str]:
        """The roles whose models are a server's. No model is found to tell."""
        own = [role for role in ("llm", "vision") if role in self._own]
        return {*self._on_server, *(role for role in own if getattr(self, role).hosted)}

    def names(self) -> dict[str, str]:
        """The main models that the method may ask, by role."""
        parts = self.settings.parts
        used = {"vision": parts.looks, "llm": parts.llm_answers}
        return {role: getattr(self.settings, role) for role, is_used in used.items() if is_used}

    def identities(self) -> dict[str, str]:
        """By role, of the models that are at hand. None is downloaded or loaded."""

        def of(role: str) -> dict[str, str]:
            models = self.captioners if role == "vision" else [getattr(self, role)]
            return {role: " ".join(model.identity for model in models)}

        found: dict[str, str] = {}
        looks: list[Callable[[], dict[str, str]]] = [partial(of, role) for role in ROLES]
        for look in (*looks, self.aids.identities, self.finders.identities):
            # A model that cannot be had says so if the run comes to need it.
            with suppress(UsageError), without_downloads():
                found |= look()
        return found

    @property
    def _observes_with_vision(self) -> bool:
        return self.settings.observers != ("ocr",)

    @cached_property
    def llm(self) -> LanguageModel:
        if "llm" in self._on_server and self.budget:
            return ServerModel(self.settings, self.settings.llm, "llm", self.budget)
        return local_llm(self.settings.llm, self.settings)

    @cached_property
    def second_llm(self) -> LanguageModel:
        return local_llm(self.settings.second_llm, self.settings)

    @cached_property
    def vision(self) -> VisionModel:
        name = self.settings.vision_models[0]
        if name.startswith(PREFIX) and self.budget:
            return ServerModel(self.settings, name, "vision", self.budget)
        return self._vision_model(name)

    @cached_property
    def captioners(self) -> list[VisionModel]:
        if self.vision.name == self.settings.vision:
            return [self.vision]
        return [self.vision, *map(self._vision_model, self.settings.vision_models[1:])]

    @property
    def vision_answers(self) -> bool:
        """False for a plain captioner, which leaves the LLM to work from the words alone."""
        answers = self.vision.answers_questions
        if not (answers or self.settings.parts.llm_answers):
            raise UsageError(
                f"{self.vision.name} only writes captions, and the method {self.settings.method} "
                "needs a vision model that answers questions: use the method auto or caption"
            )
        return answers

    def _vision_model(self, name: str) -> VisionModel:
        if name.startswith(PREFIX):
            raise UsageError(f"only the first vision model can be a server's: put {name} first")
        checkpoint = find_checkpoint(name)
        if checkpoint.writes_about_images and checkpoint.model_type in TUNED:
            return LocalModel(checkpoint, choose_runtime(checkpoint, self.settings, "writes"))
        if not checkpoint.writes_about_images:
            raise UsageError(f"{checkpoint.name} is not an image-to-text model")
        return GeneralVisionModel(checkpoint, self.settings)

    @cached_property
    def embedder(self) -> Embedder:
        checkpoint = find_checkpoint(self.settings.embedder, optional=[MODULES])
        return SentenceEmbedder(checkpoint, choose_runtime(checkpoint, self.settings, "embeds"))

    @cached_property
    def matcher(self) -> Matcher:
        checkpoint = find_checkpoint(self.settings.matcher)
        return LocalMatcher(checkpoint, choose_runtime(checkpoint, self.settings, "matches"))
