"""Who may talk to the server, and how much they may send."""

import ipaddress
import secrets
from collections.abc import Mapping

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse, RedirectResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordsight.errors import UsageError

MIN_TOKEN_LENGTH = 16
MAX_UPLOAD_MB = 32
LARGER_UPLOADS_MB = {"/api/reviews": 256}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_access(host: str, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise UsageError(
            f"--host {host} lets other machines in, so it needs a token: "
            "set WORDSIGHT_TOKEN or give --token"
        )
    if token and len(token) < MIN_TOKEN_LENGTH:
        raise UsageError(f"the token must have at least {MIN_TOKEN_LENGTH} characters")


class Guard:
    """Without a token, a Host that is not this machine means a page elsewhere is calling."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app = app
        self.token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        limit_mb = LARGER_UPLOADS_MB.get(scope["path"], MAX_UPLOAD_MB)
        request, received = Request(scope), 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, limit_mb)
            return message

        try:
            self._check_caller(request.headers)
            respond = self._sign_in(request) or self.app
            _check_size(int(request.headers.get("content-length", 0)), limit_mb)
        except HTTPException as error:
            respond = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
        return await respond(scope, receive_within_limit, send_with_headers)

    def _check_caller(self, headers: Mapping[str, str]) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not (self.token or is_loopback(name)):
            raise HTTPException(403, "the Host must be localhost or a loopback address")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "requests from other sites' pages are refused")

    def _sign_in(self, request: Request) -> Response | None:
        """A token in the address moves to a cookie, and so out of the address bar."""
        if not self.token:
            return None
        cookie = f"wordsight-{request.url.port or 80}"  # ports share their host's cookies
        if request.scope["path"] == "/" and self._is_token(request.query_params.get("token")):
            response = RedirectResponse("/", 303)
            response.set_cookie(cookie, self.token, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self._is_token(bearer) or self._is_token(request.cookies.get(cookie)):
            return None
        how = "open /?token=TOKEN, or send the header Authorization: Bearer TOKEN"
        raise HTTPException(401, f"this needs the token: {how}", {"WWW-Authenticate": "Bearer"})

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(), (self.token or "").encode())


def _check_size(size: int, limit_mb: int) -> None:
    if size > limit_mb * 2**20:
        raise HTTPException(413, f"the upload is larger than the limit of {limit_mb} MB")
