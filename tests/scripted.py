"""Stand-in models, for tests of logic and faults."""

import math
import uuid

from wordsight.errors import RowError
from wordsight.files.images import decode
from wordsight.models.protocols import Completion
from wordsight.records import Reply


class ScriptedModel:
    """Serves as LLM or vision model. `script` maps a request to {reply: probability}."""

    hosted = False

    def __init__(self, script=None, name="scripted", prompt_limit=512, identity=None):
        script = script or {"a cat": 0.6, "a dog": 0.3}
        self.script = script if callable(script) else lambda request: script
        self.name = name
        self.prompt_limit = prompt_limit
        self.identity = identity or uuid.uuid4().hex
        self.requests = []

    def count_tokens(self, text):
        return len(text.split())

    def readable(self, text):
        return text

    def complete(self, requests):
        self.requests += requests
        return [self._complete(request) for request in requests]

    def _complete(self, request):
        try:
            for picture in request.pictures:
                decode(picture.source, 8)
        except RowError as error:
            return Completion(error=str(error))
        odds = self.script(request)
        best = sorted(odds, key=odds.get, reverse=True)[: request.replies]
        by_lower_case = {text.lower(): odd for text, odd in odds.items()}
        return Completion(
            replies=tuple(Reply(text, math.log(odds[text])) for text in best),
            scores=tuple(math.log(by_lower_case.get(o.lower(), 1e-6)) for o in request.options),
        )
