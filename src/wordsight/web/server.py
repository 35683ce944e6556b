"""Take the port, load the models, and serve until interrupted."""

import logging
import os
import socket
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from PIL import Image

from wordsight.errors import UsageError
from wordsight.records import Item
from wordsight.web.batcher import Batcher

log = logging.getLogger(__name__)


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = error.strerror.partition(" (while")[0] if error.strerror else error
        raise UsageError(f"cannot listen on {host}, port {port}: {reason}") from error
    # asyncio leaves this off for such a socket, and each kept-alive request then waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def load_models(batcher: Batcher) -> None:
    """By asking something that is in no cache, which also describes the examples."""
    noise = Image.frombytes("RGB", (8, 8), os.urandom(8 * 8 * 3))
    question = f"Is the number {os.urandom(4).hex()} in the picture?"
    result = batcher.submit(Item(id="warm-up", image=noise, question=question)).result()
    if result.error:
        log.warning("A trial question failed: %s", result.error)


def make_server(app: FastAPI) -> uvicorn.Server:
    # No access log: an address may hold the token.
    config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none", lifespan="off")
    return uvicorn.Server(config)


def run_server(app: FastAPI, listener: socket.socket) -> None:
    with suppress(KeyboardInterrupt):  # the usual way to stop it
        make_server(app).run([listener])
