"""Which model stands behind a name. Ollama, vLLM and llama.cpp let their owners swap it."""

import re
from typing import NamedTuple

from wordsight.errors import RunStoppedError
from wordsight.files.cache import cache_key
from wordsight.models.server.connection import Connection, ServerError
from wordsight.models.server.wire import ChatResponse, ListedModel, ModelList

# Hosted services name the machines that answered, which change from one request to the next.
_BACKEND = re.compile(r"fp_[0-9a-f]{10}")


class Served(NamedTuple):
    fingerprint: str
    context: int | None  # in tokens, where the server says


def find_served(connection: Connection, check: ChatResponse) -> Served:
    listed = _listed(connection) or ListedModel(id=connection.model)
    build = check.system_fingerprint or ""
    is_ollama = build == "fp_ollama" or listed.owned_by == "library"
    fingerprint = cache_key(
        check.model,
        None if _BACKEND.match(build) else build,
        [
            listed.id,
            listed.root,
            listed.digest,
            listed.meta.get("n_params"),
            listed.meta.get("size"),
        ],
        listed.created if is_ollama else None,  # other servers put the time of asking there
    )
    context = listed.max_model_len or listed.context_length or listed.meta.get("n_ctx")
    return Served(fingerprint[:16], context if isinstance(context, int) and context else None)


def _listed(connection: Connection) -> ListedModel | None:
    for retry in (False, True):
        try:
            models = connection.get("/models", ModelList, retry=retry).data
        except ServerError as error:
            if error.status not in (429, 502, 503, 504):  # it has no such list
                return None
        except RunStoppedError:  # a key may be good for chat alone
            return None
        else:
            names = (connection.model, f"{connection.model}:latest")
            # llama.cpp lists its one model, and answers to any name.
            return next((m for m in models if m.id in names or len(models) == 1), None)
    return None
