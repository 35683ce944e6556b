"""Where the server is, kept apart from the secrets that open it."""

import base64
import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from wordsight.errors import UsageError

OPENAI_URL = "https://api.openai.com/v1"
URL_HINT = "--base-url must look like http://localhost:8000/v1"


@dataclass(frozen=True)
class Endpoint:
    url: str  # holds no credentials, so it may be shown and stored
    key: str = field(repr=False)
    login: str = field(repr=False)  # user:password, from the address

    @property
    def headers(self) -> dict[str, str]:
        credentials = (
            f"Basic {self._basic_token}" if self.login else self.key and f"Bearer {self.key}"
        )
        headers = {"Authorization": credentials}
        if self.url == OPENAI_URL:  # they say whom OpenAI bills
            headers["OpenAI-Organization"] = os.environ.get("OPENAI_ORG_ID", "")
            headers["OpenAI-Project"] = os.environ.get("OPENAI_PROJECT_ID", "")
        return {name: value for name, value in headers.items() if value}

    @property
    def _basic_token(self) -> str:
        return base64.b64encode(self.login.encode()).decode()

    def redact(self, text: str) -> str:
        """Servers and proxies sometimes quote a request's headers in their errors."""
        for secret in filter(None, (self.key, self._basic_token, *self.login.split(":", 1))):
            # A stand-in key such as "x" must not blank out parts of words.
            pattern = re.escape(secret) if len(secret) > 7 else rf"(?<!\w){re.escape(secret)}(?!\w)"
            text = re.sub(pattern, "***", text)
        return text


def find_endpoint(base_url: str | None) -> Endpoint:
    """No message here quotes the address, since a malformed one may hold a password anywhere."""
    try:
        parts = urlsplit((base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in parts.path or not parts.geturl().isprintable():
        raise UsageError(URL_HINT)
    if parts.query or parts.fragment:
        raise UsageError(f"{URL_HINT}, with no ? or # part; a key goes in OPENAI_API_KEY")
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError("OPENAI_API_KEY holds characters that no key has; copy it again")
    login, _, host = parts.netloc.rpartition("@")
    path = parts.path.rstrip("/").removesuffix("/chat/completions")
    return Endpoint(f"{parts.scheme}://{host.lower()}{path}", key, unquote(login))
