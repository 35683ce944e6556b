"""The cache around every model call. Equal requests are merged, and failures are not kept."""

import json
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from wordsight.activity import note_done, working
from wordsight.files.cache import cache_key, replies_store
from wordsight.models.protocols import (
    CHUNK_REQUESTS,
    Completer,
    Completion,
    Embedder,
    InterruptedBatchError,
    Request,
)
from wordsight.records import Reply


def complete_cached(model: Completer, requests: Sequence[Request]) -> list[Completion]:
    if not requests:
        return []
    store = replies_store()
    keys = [_key(model.identity, request) for request in requests]
    done = {key: _from_json(value) for key, value in store.get(keys).items()}
    missing = list({k: r for k, r in zip(keys, requests, strict=True) if k not in done}.items())
    size = model.chunk_requests
    role = "vision model" if requests[0].pictures else "language model"
    with working(role, len(missing), "prompts") as activity:
        for start in range(0, len(missing), size):
            chunk = missing[start : start + size]
            fresh: dict[int, Completion] = {}
            try:
                fresh = dict(enumerate(model.complete([request for _, request in chunk])))
            except InterruptedBatchError as stop:
                fresh = stop.done
                raise
            finally:
                store.put({chunk[i][0]: _to_json(c) for i, c in fresh.items() if not c.error})
            done |= {chunk[i][0]: completion for i, completion in fresh.items()}
            activity.done = start + len(chunk)  # a model need not count for itself
    return [done[key] for key in keys]


def embed_cached(model: Embedder, texts: Sequence[str]) -> NDArray[np.float32]:
    store = replies_store()
    keys = {text: cache_key(model.identity, "vector", text) for text in texts}
    stored = store.get(keys.values())
    missing = sorted((text for text, key in keys.items() if key not in stored), key=len)
    with working("embedding", len(missing), "texts"):
        for start in range(0, len(missing), CHUNK_REQUESTS):
            chunk = missing[start : start + CHUNK_REQUESTS]
            rows = zip(chunk, model.embed(chunk), strict=True)
            fresh = {keys[text]: np.asarray(row, np.float32).tobytes() for text, row in rows}
            store.put(fresh)
            stored |= fresh
            note_done(len(chunk))
    return np.stack([np.frombuffer(stored[keys[text]], np.float32) for text in texts])


def _key(identity: str, request: Request) -> str:
    pictures = [picture.sha256 for picture in request.pictures]
    wanted = (request.replies, request.options, request.max_tokens, request.reply_start)
    manner = (request.spare_tokens, request.raw, request.glance)
    return cache_key(identity, request.prompt, pictures, wanted, manner)


def _to_json(completion: Completion) -> bytes:
    replies = [(reply.text, reply.logprob) for reply in completion.replies]
    return json.dumps([replies, completion.scores]).encode()


def _from_json(value: bytes) -> Completion:
    replies, scores = json.loads(value)
    return Completion(tuple(Reply(*reply) for reply in replies), tuple(scores))
