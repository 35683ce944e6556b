"""Download images, several at a time, within limits of size and time."""

import atexit
import re
from collections.abc import AsyncIterator, Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal

from wordsight.errors import RowError, RunStoppedError, first_line
from wordsight.files.atomic import replacing
from wordsight.files.images.identity import identify
from wordsight.files.text import shortened

AT_ONCE = 8
MAX_BYTES = 100 * 10**6
SECONDS = 60  # for one try, from connecting to the last byte
PAUSES = (1.0, 4.0)  # before each further try
_LONGEST_PAUSE = 60  # that a server may ask for
_PASSING_STATUSES = (408, 425, 429, 500, 502, 503, 504)

_claims: dict[Path, object] = {}  # the downloads under way in this process


class _PassingError(RowError):
    """Another try may work."""

    pause = 0.0  # as the server asked


@contextmanager
def fetching() -> Iterator[Callable[[str, Path], Future[str | None]]]:
    """Gives a call that starts a download. Its future holds why it failed, or None."""
    # Some hosts, such as Wikimedia's, refuse a library's default name.
    headers = {"User-Agent": "wordsight", "Accept-Encoding": "identity"}
    client = httpx2.AsyncClient(headers=headers, follow_redirects=True, timeout=None)
    started: set[Future[str | None]] = set()

    def cancel() -> None:
        for future in list(started):
            future.cancel()

    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())
        stack.enter_context(portal.wrap_async_context_manager(client))
        stack.callback(cancel)
        # A run that was left half read is collected only when the portal's thread cannot answer.
        atexit.register(stack.close)
        fetch = partial(_fetch, client, portal.call(anyio.Semaphore, AT_ONCE))

        def start(url: str, path: Path) -> Future[str | None]:
            future = portal.start_task_soon(fetch, url, path)
            started.add(future)
            future.add_done_callback(started.discard)
            return future

        try:
            yield start
        finally:
            atexit.unregister(stack.close)


async def _fetch(
    client: httpx2.AsyncClient, turns: anyio.Semaphore, url: str, path: Path
) -> str | None:
    pauses = list(PAUSES)
    while True:
        try:
            async with turns, _alone(path):
                if not path.exists():
                    await anyio.to_thread.run_sync(_keep, await _content(client, url), path)
            return None
        except RowError as error:
            if not (pauses and isinstance(error, _PassingError)):
                # A password or a signed query stays out of the log.
                shown = re.sub(r"(?<=//)[^/]*@|\?.*", "", url)
                return f"cannot fetch {shortened(shown, 200)}: {error}"
            await anyio.sleep(max(pauses.pop(0), error.pause))


@asynccontextmanager
async def _alone(path: Path) -> AsyncIterator[None]:
    """A run's rows and its sample are fetched side by side, each on a thread of its own."""
    claim = object()
    while _claims.setdefault(path, claim) is not claim:
        await anyio.sleep(0.02)
    try:
        yield
    finally:
        del _claims[path]


async def _content(client: httpx2.AsyncClient, url: str) -> bytes:
    too_large = RowError(f"it is past the limit of {MAX_BYTES // 10**6} MB")
    content = bytearray()
    try:
        with anyio.fail_after(SECONDS):
            async with client.stream("GET", url) as response:
                _check_status(response)
                if int(response.headers.get("Content-Length", 0)) > MAX_BYTES:
                    raise too_large
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > MAX_BYTES:
                        raise too_large
    except TimeoutError as error:
        raise _PassingError(f"it took more than {SECONDS} seconds") from error
    except (httpx2.NetworkError, httpx2.RemoteProtocolError) as error:
        raise _PassingError(first_line(error) or "the connection broke") from error
    except RowError:
        raise
    except Exception as error:  # a mistyped URL or an odd reply raises in many ways
        raise RowError(first_line(error) or type(error).__name__) from error
    return bytes(content)


def _check_status(response: httpx2.Response) -> None:
    said = f"the server answered {response.status_code} {shortened(response.reason_phrase)}".strip()
    if response.status_code in _PASSING_STATUSES:
        error = _PassingError(said)
        if (asked := response.headers.get("Retry-After", "")).isdecimal():
            error.pause = min(int(asked), _LONGEST_PAUSE)
        raise error
    if not response.is_success:
        raise RowError(said)


def _keep(content: bytes, path: Path) -> None:
    """A page that asks to log in is not kept in place of the image."""
    identify(content)
    try:
        with replacing(path) as draft:
            draft.write_bytes(content)
    except OSError as error:
        raise RunStoppedError(
            f"cannot keep downloads in {path.parent.parent} ({error.strerror}); "
            "make room, and the same command goes on"
        ) from error
