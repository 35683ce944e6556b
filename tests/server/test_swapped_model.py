"""A server may put another model behind a name that it had before."""

import pytest
from loopback import chat, chat_only, prompt_of

from wordsight import Wordsight
from wordsight.errors import RunStoppedError

OLLAMA = {"id": "big:latest", "owned_by": "library"}


def sight(server):
    return Wordsight(llm="openai:big", base_url=server.url)


def ask(sight, description="a pet"):
    return sight.ask(None, "What is it?", description=description).answer


def load(server, answer, signs):
    fields = {name: value for name, value in signs.items() if name != "listed"}
    server.script = lambda body: chat(body, answer) | fields
    server.models = signs.get("listed")


@pytest.mark.parametrize(
    "signs",
    [
        lambda n: {"model": f"weights-{n}.gguf"},
        lambda n: {"system_fingerprint": f"build-{n}"},
        lambda n: {"listed": [{"id": f"weights-{n}.gguf"}]},
        lambda n: {"listed": [{"id": "big", "meta": {"size": n}}]},
        lambda n: {"listed": [{"id": "big", "root": f"org/model-{n}"}]},
        lambda n: {"listed": [{"id": "other"}, OLLAMA | {"created": n}]},
    ],
)
def test_another_model_under_the_same_name_is_asked_afresh(serve, signs):
    server = serve(None)
    for number, answer in [(1, "cat"), (2, "dog"), (1, "cat")]:
        load(server, answer, signs(number))
        assert ask(sight(server)) == answer
    assert len(server.sent("a pet")) == 2


def test_what_changes_with_every_request_is_no_sign_of_another_model(serve):
    server = serve(None)
    for n in range(2):
        listed = [{"id": "big", "owned_by": "vllm", "created": n}, {"id": f"other {n}"}]
        load(server, "cat", {"system_fingerprint": f"fp_{n:010}", "listed": listed})
        assert ask(sight(server)) == "cat"
    assert len(server.sent("a pet")) == 1


def test_a_swap_during_a_run_stops_it(serve):
    server = serve(None)
    load(server, "cat", {"model": "old"})
    running = sight(server)
    assert ask(running) == "cat"
    load(server, "dog", {"model": "new"})
    with pytest.raises(RunStoppedError, match="now serves new in place of old"):
        ask(running, "a lunch")
    assert ask(running) == "dog"


def test_a_router_may_pick_a_model_for_each_prompt(serve):
    server = serve(lambda body: chat(body, "cat") | {"model": str(len(prompt_of(body)))})
    assert ask(sight(server)) == "cat"


def test_saved_replies_outlive_their_server(serve):
    server = serve(chat_only("cat"))
    assert ask(sight(server)) == "cat"
    server.stop()
    assert ask(sight(server)) == "cat"


@pytest.mark.parametrize("listed", [{"max_model_len": 1024}, {"meta": {"n_ctx": 1024}}])
def test_prompts_fit_the_context_that_the_server_lists(serve, listed):
    server = serve(chat_only("cat", context=1024))
    server.models = [{"id": "big", **listed}]
    assert ask(sight(server), "word " * 2000) == "cat"
