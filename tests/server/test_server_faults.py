import base64
import json
import logging
import signal
import threading
import time
import traceback

import pytest
from loopback import chat, chat_only, echo, fault, prompt_of

from wordsight.errors import RunStoppedError, UsageError
from wordsight.models.protocols import InterruptedBatchError, Request
from wordsight.models.server import connection
from wordsight.models.server.budget import GRACE_REQUESTS

KEY = "sk-test-0123456789abcdef"


def rows(count):
    return [Request(f"row {number}", replies=1) for number in range(count)]


def repeat(body):
    return chat(body, prompt_of(body).partition("\n")[0])


def but_for(words, script):
    return lambda body: script(body) if words in prompt_of(body) else repeat(body)


def stopped(model, requests):
    with pytest.raises(InterruptedBatchError) as caught:
        model.complete(requests)
    return caught.value


def test_requests_run_side_by_side_and_keep_their_order(serve, connect):
    four_at_once = threading.Barrier(4, timeout=10)

    def script(body):
        four_at_once.wait()
        return repeat(body)

    completions = connect(serve(but_for("row", script)).url, concurrency=4).complete(rows(12))
    assert [c.replies[0].text for c in completions] == [row.prompt for row in rows(12)]


@pytest.mark.parametrize(
    "reply",
    [
        fault(429),
        fault(500),
        fault(200, "Provider returned error", 502),
        fault(200, "Upstream is busy"),
        {"choices": [{"finish_reason": "error", "error": {"code": 503, "message": "Lost"}}]},
        (*fault(402, "In-flight budget is full"), {"Retry-After": "0"}),
    ],
)
@pytest.mark.parametrize("words", ["row 1", "snow"])
def test_a_passing_fault_is_retried(serve, connect, reply, words):
    faults = [reply] * 3
    server = serve(but_for(words, lambda body: faults.pop() if faults else repeat(body)))
    assert [c.error for c in connect(server.url).complete(rows(3))] == [None] * 3
    assert len(server.sent(words)) == 4


@pytest.mark.parametrize(("status", "tries"), [(400, 1), (429, 6), (500, 6)])
def test_a_lasting_fault_fails_its_row_alone_after_one_layer_of_retries(
    serve, connect, status, tries
):
    server = serve(but_for("row 1", lambda body: fault(status, "no\ngood")))
    errors = [c.error for c in connect(server.url).complete(rows(3))]
    assert errors == [None, f"the server answered {status}: no good", None]
    assert len(server.sent("row 1")) == tries


@pytest.mark.parametrize(
    ("headers", "waits"),
    [
        ({"Retry-After": "7"}, [7]),
        ({"Retry-After-Ms": "250"}, [0.25]),
        ({"Retry-After": "999"}, []),
    ],
)
def test_the_server_says_how_long_to_wait(serve, connect, monkeypatch, headers, waits):
    slept, faults = [], [(*fault(429), headers)]
    monkeypatch.setattr(connection.time, "sleep", slept.append)
    server = serve(but_for("row", lambda body: faults.pop() if faults else repeat(body)))
    (completion,) = connect(server.url).complete(rows(1))
    assert (slept, bool(completion.replies)) == (waits, bool(waits))


def test_a_redirect_is_not_followed(serve, connect):
    other = serve(repeat)
    moved = (307, "", {"Location": f"{other.url}/chat/completions"})
    (completion,) = connect(serve(but_for("row", lambda body: moved)).url).complete(rows(1))
    assert ("307" in completion.error, other.bodies) == (True, [])


def test_a_reply_that_trickles_has_a_deadline(serve, connect):
    def trickle(body):
        for _ in range(400):
            time.sleep(0.05)
            yield " "
        yield json.dumps(repeat(body))

    server = serve(but_for("row", trickle))
    (completion,) = connect(server.url, timeout=1).complete(rows(1))
    assert (completion.error, len(server.sent("row"))) == ("timed out: no reply in 1 s", 2)


def test_a_time_out_fails_its_row_alone(serve, connect, monkeypatch):
    monkeypatch.setattr(connection, "RETRIES", 0)
    over = threading.Event()
    server = serve(but_for("row 1", lambda body: over.wait(30) and repeat(body)))
    errors = [c.error for c in connect(server.url, timeout=1).complete(rows(3))]
    over.set()
    assert errors == [None, "timed out: no reply in 1 s", None]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (lambda body: chat(body, "", finish="length"), "ran out"),
        (lambda body: chat(body, None), "empty"),
        (lambda body: chat(body, " \n"), "empty"),
        (lambda body: chat(body, "<think>rice or", finish="length"), "ran out"),
        (lambda body: chat(body, "rice", finish="length"), "ran out"),
        (lambda body: chat(body, "rice", finish="MAX_TOKENS"), "ran out"),
        (lambda body: chat(body, "rice", finish="error"), "unfinished"),
        (lambda body: chat(body, "rice", finish="abort"), "unfinished"),
        (lambda body: chat(body, "rice", finish="content_filter: SAFETY"), "declined"),
        (lambda body: chat(body, "rice", refusal="I will not"), "declined"),
        (lambda body: {"choices": [{"finish_reason": "content_filter: OTHER"}]}, "declined"),
        (lambda body: chat(body, "Sorry", finish="content_filter"), "declined"),
        (lambda body: {"choices": []}, "format"),
        (lambda body: "<html>", "format"),
    ],
)
def test_an_unusable_reply_is_an_error(serve, connect, script, cause):
    (completion,) = connect(serve(but_for("row", script)).url).complete(rows(1))
    assert cause in completion.error
    assert not completion.replies


@pytest.mark.parametrize(
    ("words", "context", "cut"),
    [
        (3000, 2050, True),
        (200, 100, True),
        (2040, 2048, True),
        (2018, 4096, False),
        (1700, 1500, True),
    ],
)
def test_silent_truncation_is_an_error(serve, connect, words, context, cut):
    model = connect(serve(chat_only("rice", context=context)).url)
    (completion,) = model.complete([Request("word " * words, replies=1)])
    assert ("truncated" in (completion.error or ""), not completion.replies) == (cut, cut)


def test_a_truncated_echo_is_an_error(serve, connect):
    def script(body):
        if "messages" in body:
            return repeat(body)
        return echo({"prompt": [text[-50:] for text in body["prompt"]]}, {})

    request = Request("word " * 50 + "Answer:", options=("cat", "dog"))
    assert "truncated" in connect(serve(script).url).complete([request])[0].error


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (fault(401), "OPENAI_API_KEY"),
        (fault(429, code="insufficient_quota"), "quota"),
        (fault(402, "Insufficient credits"), "Insufficient credits"),
        ((422, {"error": {"message": "Spent", "type": "budget_exceeded"}}), "budget"),
        ((429, {"error": {"message": "Spent", "type": "budget_exceeded"}}), "budget"),
        (fault(200, "Insufficient credits", 402), "quota"),
    ],
)
def test_a_refused_account_stops_the_run_and_keeps_paid_replies(serve, connect, reply, cause):
    server = serve(but_for("row 2", lambda body: reply))
    stop = stopped(connect(server.url, concurrency=1), rows(9))
    assert cause in str(stop)
    assert sorted(stop.done) == [0, 1]
    assert (len(server.sent("row 2")), server.sent("row 3")) == (1, [])


def test_a_server_that_goes_away_stops_the_run(serve, connect, monkeypatch):
    monkeypatch.setattr(connection, "RETRIES", 0)

    def last_reply(body):
        server.shutdown()
        server.socket.close()
        return repeat(body)

    server = serve(but_for("row 1", last_reply))
    stop = stopped(connect(server.url, concurrency=1), rows(9))
    assert "stopped answering" in str(stop)
    assert sorted(stop.done) == [0, 1]


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
def test_ctrl_c_keeps_paid_replies_and_does_not_wait_for_the_server(serve, connect):
    over = threading.Event()

    def interrupt(body):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        over.wait(30)
        return repeat(body)

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    stop = stopped(connect(serve(but_for("row 2", interrupt)).url, concurrency=1), rows(9))
    signal.signal(signal.SIGINT, before)
    over.set()
    assert sorted(stop.done) == [0, 1]


@pytest.mark.parametrize(
    ("path", "script", "cause"),
    [
        ("", repeat, "end in /v1"),
        ("/v1", lambda body: fault(404, "model 'big' not found"), "'big' not found"),
        ("/v1", lambda body: fault(400, "pinned to another model"), "pinned"),
        ("/v1", lambda body: "<html>\n</html>", "format"),
    ],
)
def test_a_wrong_address_or_model_is_a_usage_error(serve, connect, path, script, cause):
    server = serve(script)
    with pytest.raises(UsageError, match=cause) as caught:
        connect(server.url.removesuffix("/v1") + path).complete(rows(9))
    assert "\n" not in str(caught.value)
    assert len(server.bodies) <= 4


def test_an_address_where_nothing_listens_is_a_usage_error(serve, connect):
    server = serve(repeat)
    server.stop()
    with pytest.raises(UsageError, match="no connection"):
        connect(server.url).complete(rows(1))


def test_a_server_that_is_busy_from_the_start_stops_the_run(serve, connect):
    with pytest.raises(RunStoppedError, match="503"):
        connect(serve(lambda body: fault(503)).url).complete(rows(1))


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:1/v1",
        "me:hunter2@127.0.0.1/v1",
        "http://me:hunter2/x@127.0.0.1/v1",
        "http://127.0.0.1/v1?key=hunter2",
    ],
)
def test_a_malformed_address_is_refused_unquoted(connect, url):
    with pytest.raises(UsageError, match="--base-url") as caught:
        connect(url)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize("login", ["", "me:hunter2@"])
@pytest.mark.parametrize("status", [400, 401, 404])
def test_secrets_reach_the_server_and_nothing_else(
    serve, connect, monkeypatch, caplog, login, status
):
    monkeypatch.setenv("OPENAI_API_KEY", KEY + "\n")
    caplog.set_level(logging.DEBUG)
    basic = base64.b64encode(b"me:hunter2").decode()
    server = serve(but_for("row", lambda body: fault(status, server.authorizations[-1])))
    model = connect(server.url.replace("//", "//" + login))
    try:
        outcome = repr(model.complete(rows(1)))
    except RunStoppedError:
        outcome = traceback.format_exc()
    assert set(server.authorizations) == {f"Basic {basic}" if login else f"Bearer {KEY}"}
    assert str(status) in outcome
    shown = outcome + model.name + model.identity + caplog.text
    assert not [secret for secret in (KEY, "hunter2", basic) if secret in shown]


def test_identity_holds_the_endpoint_and_the_model(serve, connect):
    url = serve(repeat).url
    first, same, other = map(connect, (url, url + "/", serve(repeat).url))
    assert first.identity == same.identity != other.identity
    assert "big" in first.identity


def test_max_requests_is_exact_whatever_the_concurrency(serve, connect):
    server = serve(repeat)
    model = connect(server.url, max_requests=10, concurrency=32)
    model.complete(rows(4))
    stop = stopped(model, rows(50))
    assert "--max-requests 10" in str(stop)
    assert (len(server.bodies), len(stop.done)) == (10, 5)


def test_a_second_try_waits_for_the_budget_too(serve, connect):
    server = serve(lambda body: chat(body, "rice" if "{" in prompt_of(body) else "I can't say"))
    stopped(connect(server.url, max_requests=20, concurrency=8), rows(50))
    assert len(server.bodies) == 20


def test_a_batch_that_just_fits_the_budget_finishes(serve, connect):
    assert len(connect(serve(repeat).url, max_requests=5).complete(rows(4))) == 4


def test_max_tokens_is_passed_by_less_than_one_request(serve, connect):
    model = connect(serve(repeat).url, max_tokens=500, concurrency=32)
    stop = stopped(model, rows(50))
    assert "--max-tokens 500" in str(stop)
    assert 500 <= model.budget.tokens < 500 + 34
    assert model.budget.tokens == 38 + 34 * len(stop.done)  # 38 for the check


@pytest.mark.parametrize("budget", [{"max_requests": 1}, {"max_tokens": 1}])
def test_the_smallest_budget_gets_past_a_row_that_always_fails(serve, connect, budget):
    server = serve(but_for("row 0", lambda body: chat(body, "")))
    stop = stopped(connect(server.url, **budget), rows(9))
    assert [c.error is None for c in stop.done.values()] == [False, True]


def test_a_run_in_which_everything_fails_is_still_stopped(serve, connect):
    stop = stopped(connect(serve(chat_only("")).url, max_requests=1), rows(100))
    assert len(stop.done) == GRACE_REQUESTS // 2  # each is asked twice
