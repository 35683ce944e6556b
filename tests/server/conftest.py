import pytest
from loopback import LoopbackServer

from wordsight.models.loading import Models
from wordsight.models.server import connection
from wordsight.settings import Settings


@pytest.fixture(autouse=True)
def no_outside_server(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(connection, "FIRST_WAIT", 0.001)


@pytest.fixture
def serve():
    servers = []

    def start(script):
        servers.append(LoopbackServer(script))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def connect():
    return lambda url, **options: Models(Settings(llm="openai:big", base_url=url, **options)).llm


@pytest.fixture
def complete(serve, connect):
    return lambda script, request: connect(serve(script).url).complete([request])[0]
