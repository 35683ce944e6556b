"""Who may talk to the server, and how much they may send."""

import hashlib
import ipaddress
import secrets
from collections.abc import Mapping
from urllib.parse import quote, unquote

from fastapi import Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordsight.errors import UsageError
from wordsight.render.html import draw

MIN_TOKEN_LENGTH = 16
SIGN_IN = "/sign-in"
MAX_UPLOAD_MB = 32
LARGER_UPLOADS_MB = {"/api/reviews": 256}
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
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
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        limit_mb = LARGER_UPLOADS_MB.get(scope["path"], MAX_UPLOAD_MB)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            _check_size(received, limit_mb)
            return message

        request = Request(scope, receive_within_limit)
        try:
            self._check_caller(request.headers)
            _check_size(int(request.headers.get("content-length", 0)), limit_mb)
            respond = await self._sign_in(request) or self.app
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

    async def _sign_in(self, request: Request) -> Response | None:
        """A token that is typed, or is in the address, moves to a cookie."""
        if not self.token:
            return None
        cookie = f"wordsight-{request.url.port or 80}"  # ports share their host's cookies
        path, secret = request.scope["path"], _digest(self.token)
        typed, page = await _typed_tokens(request)
        if any(_same(_digest(each), secret) for each in typed):
            response = RedirectResponse("/" + quote(page.lstrip("/\\")), 303)
            response.set_cookie(cookie, secret, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        proofs = _digest(bearer), request.cookies.get(cookie, "")
        if path != SIGN_IN and any(_same(each, secret) for each in proofs):
            return None
        challenge = {"WWW-Authenticate": "Bearer"}
        if "text/html" in request.headers.get("accept", ""):
            return HTMLResponse(draw("sign_in.html", page=page, wrong=bool(typed)), 401, challenge)
        how = "sign in again, or send the header Authorization: Bearer TOKEN"
        raise HTTPException(401, f"this needs the token: {how}", challenge)


async def _typed_tokens(request: Request) -> tuple[list[str], str]:
    """With the page to go on to. In an address, + may be a space or itself."""
    if request.scope["path"] == SIGN_IN:
        async with request.form(max_files=0) as form:
            token, page = str(form.get("token", "")), str(form.get("page", "/"))
        return [token, token.strip()] if token else [], page
    query = request.url.query
    typed = [unquote(query.removeprefix("token="))] if query.startswith("token=") else []
    return [*typed, *request.query_params.getlist("token")], request.scope["path"]


def _digest(token: str) -> str:
    """Safe in a cookie, whatever characters the token has."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _same(given: str, expected: str) -> bool:
    return secrets.compare_digest(given.encode(), expected.encode())


def _check_size(size: int, limit_mb: int) -> None:
    if size > limit_mb * 2**20:
        raise HTTPException(413, f"the upload is larger than the limit of {limit_mb} MB")
