"""Calls from a worker to the driver, which in Ray can only make calls, not take them."""

import asyncio
import itertools
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import ray


class _Exchange:
    """An actor that holds each call until the driver has taken it and replied."""

    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._calls: asyncio.Queue[tuple[int, str, tuple[Any, ...]]] = asyncio.Queue()
        self._replies: dict[int, asyncio.Future[Any]] = {}

    async def call(self, service: str, arguments: tuple[Any, ...]) -> Any:
        number = next(self._numbers)
        reply = self._replies[number] = asyncio.get_running_loop().create_future()
        self._calls.put_nowait((number, service, arguments))
        return await reply

    async def take(self) -> tuple[int, str, tuple[Any, ...]]:
        return await self._calls.get()

    async def reply(self, number: int, outcome: Any) -> None:
        self._replies.pop(number).set_result(outcome)


@dataclass(frozen=True)
class Line:
    _exchange: Any

    def call(self, service: str, *arguments: Any) -> Any:
        """Returns what the driver's service returned, or raises what it raised."""
        value, error = ray.get(self._exchange.call.remote(service, arguments))
        if error:
            raise error
        return value


@contextmanager
def serving(services: Mapping[str, Callable[..., Any]]) -> Iterator[Line]:
    exchange: Any = ray.remote(_Exchange).options(**beside_driver(), max_concurrency=10**5).remote()

    def serve(number: int, service: str, arguments: tuple[Any, ...]) -> None:
        outcome: tuple[Any, Exception | None]
        try:
            outcome = services[service](*arguments), None
        except Exception as error:
            outcome = None, error
        with closing:
            if not closed.is_set():  # a call to Ray after its shutdown would start it again
                exchange.reply.remote(number, outcome)

    def listen() -> None:
        with suppress(ray.exceptions.RayError):
            while True:
                call = ray.get(exchange.take.remote())
                # Not a pool, whose threads would hold up Ctrl-C until a server replies.
                threading.Thread(target=serve, args=call, daemon=True).start()

    closing, closed = threading.Lock(), threading.Event()
    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    try:
        yield Line(exchange)
    finally:
        with closing:
            closed.set()
        ray.kill(exchange)
        listener.join()


def beside_driver() -> dict[str, Any]:
    """Options for work that should last as long as the driver, and needs no core of its own."""
    node = ray.get_runtime_context().get_node_id()
    return {"num_cpus": 0, "label_selector": {"ray.io/node-id": node}}
