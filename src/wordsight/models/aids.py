"""What rewriting and Img2Prompt need besides the main models, each found when first needed."""

from functools import cached_property
from pathlib import Path

from wordsight.files.guided import GuidedCaptions
from wordsight.files.images import content_hash
from wordsight.files.tables.rows import locate
from wordsight.models.hub import find_checkpoint
from wordsight.models.local.guided_blip import GuidedBlip
from wordsight.models.local.model import local_llm
from wordsight.models.local.runtimes import choose_device
from wordsight.models.protocols import Completer, LanguageModel
from wordsight.models.text.fluency import GruFluency
from wordsight.models.text.parsers import Parser
from wordsight.models.text.parsers.loading import load_parser
from wordsight.settings import Settings


class Aids:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def identities(self) -> dict[str, str]:
        """Of those in use, so that a run is not resumed with others."""
        settings = self._settings
        used = {
            "fluency": settings.rewrites and settings.fluency_weight,
            "question_writer": settings.question_writer,
            "blip": settings.guided_blip,
        }
        found = {role: getattr(self, role).identity for role, is_used in used.items() if is_used}
        if settings.guided_captions and self.guided_captions:
            found["guided_captions"] = content_hash(settings.guided_captions)
        return found

    @cached_property
    def parser(self) -> Parser:
        return load_parser(self._settings.rq_parser)

    @cached_property
    def fluency(self) -> Completer:
        name = self._settings.rq_fluency
        if name.endswith(".safetensors"):
            return GruFluency(locate(name, Path()), self.parser)
        return local_llm(name, self._settings)

    @cached_property
    def question_writer(self) -> LanguageModel | None:
        name = self._settings.question_writer
        return local_llm(name, self._settings) if name else None

    @cached_property
    def blip(self) -> Completer | None:
        settings = self._settings
        if not settings.guided_blip:
            return None
        matcher, captioner = map(find_checkpoint, settings.guided_blip)
        return GuidedBlip(matcher, captioner, choose_device(settings.device), settings.seed)

    @cached_property
    def guided_captions(self) -> GuidedCaptions | None:
        path = self._settings.guided_captions
        return GuidedCaptions(path) if path else None
