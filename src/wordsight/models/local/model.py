"""A model on this machine, with or without eyes, on whichever runtime suits it."""

import math
from collections.abc import Sequence
from functools import cache, cached_property, partial

import numpy as np

from wordsight.activity import note_done
from wordsight.errors import RowError, RunStoppedError, UsageError
from wordsight.files.images import PREPROCESSING_VERSION
from wordsight.models.hub import Checkpoint, find_checkpoint
from wordsight.models.local.batching import batches, share_prefixes
from wordsight.models.local.converted import CONVERSION_VERSION
from wordsight.models.local.decoding import Network, Prefix, Prompt
from wordsight.models.local.features import Features
from wordsight.models.local.frames import vocabulary_of
from wordsight.models.local.runtimes import Runtime, choose_runtime
from wordsight.models.local.search import Search, walk
from wordsight.models.local.vocabulary import Vocabulary
from wordsight.models.openvino.architectures import full_config
from wordsight.models.protocols import CHUNK_REQUESTS, Completion, Request
from wordsight.records import Reply
from wordsight.settings import Settings

REPLY_ROOM = 64
# Reading time grows faster than length, so even a model with a vast context gets no more.
MAX_PROMPT_TOKENS = 4096
_TYPICAL_BEAM_TOKENS = 3


class LocalModel:
    hosted = False
    answers_questions = True
    chunk_requests = CHUNK_REQUESTS

    def __init__(self, checkpoint: Checkpoint, runtime: Runtime) -> None:
        self.name = checkpoint.name
        versions = f"{CONVERSION_VERSION}.{PREPROCESSING_VERSION}"
        self.identity = f"{checkpoint.revision} {runtime.name} {runtime.precision} {versions}"
        self._checkpoint = checkpoint
        self._runtime = runtime
        self._is_encoder_decoder = bool(checkpoint.config.get("is_encoder_decoder"))
        self.continues_text = not self._is_encoder_decoder
        self._budget_share = 1.0

    @property
    def prompt_limit(self) -> int:
        room = 0 if self._is_encoder_decoder else REPLY_ROOM
        return min(self._vocabulary.frame.context - room, MAX_PROMPT_TOKENS)

    def count_tokens(self, text: str) -> int:
        return len(self._vocabulary.prompt(text))

    def readable(self, text: str) -> str:
        return self._vocabulary.readable(text)

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        network = self._network  # asked for first, so that it can load while images are encoded
        prompts = list(map(self._within_limit, self._prompts(requests)))
        done = {
            i: Completion(error=str(p)) for i, p in enumerate(prompts) if isinstance(p, RowError)
        }
        while todo := [
            (i, p) for i, p in enumerate(prompts) if i not in done and isinstance(p, Prompt)
        ]:
            searches = [search_for(requests[i], self._vocabulary) for i, _ in todo]
            budget = int(network.token_budget * self._budget_share)
            for batch in batches([p for _, p in todo], list(map(_written, searches)), budget):
                if not self._run([todo[n][1] for n in batch], [searches[n] for n in batch]):
                    break
                for n in batch:
                    done[todo[n][0]] = completion_of(searches[n], self._vocabulary, self.name)
                note_done(len(batch))
        return [done[i] for i in range(len(requests))]

    def _run(self, prompts: list[Prompt], searches: list[Search]) -> bool:
        """False if the batch did not fit in memory; later ones are then half the size."""
        try:
            walk(self._network.read(prompts), searches, self._vocabulary.frame)
        except MemoryError as error:
            if len(prompts) == 1:
                raise RunStoppedError(f"{self.name} ran out of memory on one prompt") from error
            self._budget_share /= 2
            return False
        return True

    def _prompts(self, requests: Sequence[Request]) -> Sequence[Prompt | RowError]:
        words = self._vocabulary
        prompts = [words.prompt(r.prompt, len(r.pictures), r.raw) for r in requests]
        starts = [words.reply(request.reply_start, request.raw) for request in requests]
        if self._is_encoder_decoder:
            return [Prompt(Prefix(), *both) for both in zip(prompts, starts, strict=True)]
        prompts = [prompt + start for prompt, start in zip(prompts, starts, strict=True)]
        if not words.frame.picture:
            return share_prefixes(prompts)
        features = {
            glance: source.of(p for r in requests if r.glance == glance for p in r.pictures)
            for glance, source in ((False, self._features), (True, self._glances))
        }
        split: list[Prompt | RowError] = []
        for request, tokens in zip(requests, prompts, strict=True):
            found = [features[request.glance][picture] for picture in request.pictures]
            seen = [each for each in found if not isinstance(each, RowError)]
            if failures := [each for each in found if isinstance(each, RowError)]:
                split.append(failures[0])
                continue
            cut = len(words.frame.before) + len(words.frame.picture) * len(seen)
            hashes = tuple(each.sha256 + " glance" * request.glance for each in request.pictures)
            rows = np.concatenate(seen) if seen else None
            split.append(Prompt(Prefix(tokens[:cut], hashes, rows), tokens[cut:]))
        return split

    def _within_limit(self, prompt: Prompt | RowError) -> Prompt | RowError:
        limit = self.prompt_limit
        if isinstance(prompt, Prompt) and len(prompt.prefix.tokens + prompt.tokens) > limit:
            return RowError(f"the prompt is past {self.name}'s limit of {limit} tokens")
        return prompt

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return vocabulary_of(self._checkpoint)

    @cached_property
    def _network(self) -> Network:
        return self._runtime.network()

    @cached_property
    def _features(self) -> Features:
        return Features(self.identity, self._side, cache(self._runtime.image_encoder))

    @cached_property
    def _glances(self) -> Features:
        encoder = cache(partial(self._runtime.image_encoder, glance=True))
        return Features(f"{self.identity} glance", self._side, encoder)

    @property
    def _side(self) -> int:
        return int(full_config(self._checkpoint)["vision_config"]["image_size"])


def local_llm(name: str, settings: Settings) -> LocalModel:
    checkpoint = find_checkpoint(name)
    if checkpoint.sees:
        raise UsageError(f"{name} is a vision model: give it to --vision")
    return LocalModel(checkpoint, choose_runtime(checkpoint, settings, "writes"))


def search_for(request: Request, vocabulary: Vocabulary) -> Search:
    mid_line = request.raw or bool(request.reply_start)
    options = [vocabulary.reply(text, mid_line) for text in request.options]
    return Search(request.replies, request.max_tokens, options, request.spare_tokens)


def completion_of(search: Search, vocabulary: Vocabulary, model: str) -> Completion:
    replies = search.replies()
    if not all(map(math.isfinite, [*search.scores, *(logprob for logprob, _ in replies)])):
        return Completion(error=f"{model} gave a score that is not a finite number")
    return Completion(
        tuple(Reply(vocabulary.decode(tokens), logprob) for logprob, tokens in replies),
        tuple(search.scores),
    )


def _written(search: Search) -> int:
    """Roughly how many tokens the search will feed back into the network."""
    beams = search.width * _TYPICAL_BEAM_TOKENS
    return beams + sum(map(len, search.options))
