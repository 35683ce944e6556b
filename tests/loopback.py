"""A scripted OpenAI-compatible server on loopback, and the shapes of real servers' replies."""

import base64
import contextlib
import json
import math
import re
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class LoopbackServer(ThreadingHTTPServer):
    """`script` maps a request's body to a reply's body, or to (status, body[, headers]).

    A body that is an iterator is sent piece by piece.
    """

    request_queue_size = 64

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.models = None  # what GET /v1/models lists
        self.bodies = []
        self.authorizations = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def sent(self, words):
        return [body for body in self.bodies if words in prompt_of(body)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.bodies.append(body)
        self.server.authorizations.append(self.headers["Authorization"])
        known = self.path in ("/v1/chat/completions", "/v1/completions")
        self._reply(self.server.script(body) if known else fault(404, "Not Found"))

    def do_GET(self):
        self._reply({"data": self.server.models} if self.server.models else fault(404))

    def _reply(self, reply):
        status, reply, *headers = reply if isinstance(reply, tuple) else (200, reply)
        if not isinstance(reply, Iterator):
            reply = [reply if isinstance(reply, str) else json.dumps(reply)]
        with contextlib.suppress(ConnectionError):  # the client may have timed out
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            for name, value in dict(*headers).items():
                self.send_header(name, value)
            self.end_headers()
            for piece in reply:
                self.wfile.write(piece.encode())

    def log_message(self, *arguments):
        pass


def prompt_of(body):
    content = body["messages"][-1]["content"] if "messages" in body else body["prompt"][0]
    return content if isinstance(content, str) else content[-1]["text"]


def images_of(body):
    parts = [p for m in body.get("messages", ()) for p in m["content"] if isinstance(p, dict)]
    urls = [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]
    return [base64.b64decode(url.partition(",")[2]) for url in urls]


def fault(status, message="failed", code=None):
    return status, {"error": {"message": message, "code": code}}


def chat(body, text, steps=None, finish="stop", context=None, **message):
    """`steps` has a {token: probability} for each token of the reply; the first was written."""
    read = len(prompt_of(body).split()) + 30
    content = [
        {**_token(*next(iter(step.items()))), "top_logprobs": [_token(*o) for o in step.items()]}
        for step in steps or ()
    ]
    choice = {
        "message": {"role": "assistant", "content": text, **message},
        "finish_reason": finish,
        "logprobs": {"content": content} if steps and body.get("logprobs") else None,
    }
    usage = {"prompt_tokens": min(read, context or read), "completion_tokens": 2}
    return {"choices": [choice], "usage": usage}


def _token(text, probability):
    return {"token": text, "logprob": math.log(probability) if probability else -9999}


def chat_only(text, steps=None, **extras):
    """As Ollama, or OpenAI with a chat model."""
    return lambda body: chat(body, text, steps, **extras) if "messages" in body else fault(400)


def echo(body, odds):
    """As vLLM: the first token has no log-probability. `odds` gives tokens' probabilities."""
    choices = []
    for index, text in enumerate(body["prompt"]):
        tokens = ["<s>", *re.findall(r" ?\S+|\n", text)]
        logprobs = [None, *(math.log(odds.get(token, 0.5)) for token in tokens[1:])]
        scored = {"tokens": tokens, "token_logprobs": logprobs}
        choices.append({"index": index, "text": text, "logprobs": scored})
    return {"choices": choices[::-1], "usage": {"prompt_tokens": 100, "completion_tokens": 0}}
