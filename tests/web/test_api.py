import json
import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx2
import pytest

from wordsight import RunStoppedError, UsageError
from wordsight.cli.main import run
from wordsight.files.inputs import read_examples
from wordsight.files.results import from_row
from wordsight.records import Item
from wordsight.web import guards, server

TOKEN = "a+token/for=the;tests"


@pytest.fixture(scope="module")
def http():
    with httpx2.Client(trust_env=False, timeout=20) as client:
        yield client


@pytest.fixture
def post(http, cat):
    def send(site, route="ask", image=None, headers=None, **fields):
        files = {"image": ("cat.jpg", cat.read_bytes() if image is None else image)}
        return http.post(f"{site.url}/api/{route}", data=fields, files=files, headers=headers)

    return send


def test_the_api_answers_as_python_does(serve, sight, post, cat):
    expected = sight.ask(cat, "What is it?")
    site = serve()
    result = from_row(post(site, question="What is it?").json())
    assert (result.candidates, result.trace.calls) == (expected.candidates, expected.trace.calls)
    assert post(site, "describe").json()["description"] == "A photo of a cat on a rug"
    for labels in ("thing, animal", "thing|animal", ["thing", "animal"]):
        row = post(site, "classify", labels=labels, text="purring").json()
        assert (row["answer"], row["trace"]["choices"]) == ("animal", ["thing", "animal"])


def test_labels_are_read_as_the_command_reads_them(serve, post):
    row = post(serve(), "classify", labels='cat, "dog, small"').json()
    assert row["trace"]["choices"] == ["cat", "dog, small"]


def test_a_review_loads_no_model(results, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    served = []
    monkeypatch.setattr(server, "run_server", lambda app, listener: served.append(app))
    monkeypatch.setattr(server, "load_models", lambda batcher: pytest.fail("it loaded the models"))
    assert run(["serve", str(results), "--port", "0", "--llm", "no/such-model"]) == 0
    assert served


def test_asking_again_does_not_look_again(serve, sight, post):
    ask = partial(post, serve(), question="What is it?")
    assert ask().json()["answer"] == "cat"
    looks = len(sight.models.vision.requests)
    assert ask(edited_description="A fox.").json()["answer"] == "fox"
    assert ask(struck=["cat", "fox"]).json()["answer"] == "dog"
    assert len(sight.models.vision.requests) == looks


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"question": "Who?", "image": b"words"}, "not an image"),
        ({}, "no question"),
        ({"question": "Who?", "choices": "one"}, "two labels"),
        ({"question": "Who?", "llm": "another/model"}, "llm"),
    ],
)
def test_bad_input_is_named(serve, post, fields, cause):
    reply = post(serve(), **fields)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_a_clients_url_is_never_fetched(serve, http, results):
    site = serve()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        asked = http.post(f"{site.url}/api/ask", data={"image": url, "question": "Who?"})
        assert asked.status_code == 422
        sent = results.read_text().replace('"photos/', f'"{url}').encode()
        assert url.encode() in sent
        review = http.post(f"{site.url}/api/reviews", files={"results": sent}).json()["id"]
        assert http.get(f"{site.url}/review/{review}/cards/1").is_success
        answer = f"{site.url}/api/reviews/{review}/rows/3/answer"
        assert http.put(answer, json={"answer": "thing"}).is_success
        assert url in site.table.read_text(encoding="utf-8-sig")
        assert [example.item.urls for example in read_examples(site.table)] == [()]
        assert select.select([listener], [], [], 0)[0] == []


def test_a_path_is_no_image(serve, sight, http, cat):
    reply = http.post(f"{serve().url}/api/ask", data={"image": str(cat), "question": "Who?"})
    assert reply.status_code == 422
    assert not sight.models.vision.requests


def test_large_uploads_are_refused_with_or_without_a_length(serve, http, post, monkeypatch):
    monkeypatch.setattr(guards, "MAX_UPLOAD_MB", 1)
    site = serve()
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    chunks = (b"text=" + b"a" * 2**18 + b"&" for _ in range(5))
    for reply in (
        post(site, image=bytes(2**20 + 1), question="Who?"),
        http.post(f"{site.url}/api/ask", content=chunks, headers=form),
    ):
        assert reply.status_code == 413
        assert "1 MB" in reply.json()["detail"]


def test_waiting_requests_share_a_batch_and_the_rest_get_429(serve, sight, post):
    busy, go, sizes, answer = threading.Event(), threading.Event(), [], sight.run

    def held(items):
        sizes.append(len(items := list(items)))
        busy.set()
        go.wait(20)
        return answer(items)

    sight.run = held
    site = serve(max_waiting=3)
    with ThreadPoolExecutor(5) as pool:
        asks = [pool.submit(post, site, question="First?")]
        busy.wait(20)
        asks += [pool.submit(post, site, question=f"Number {n}?") for n in range(4)]
        while not any(ask.done() for ask in asks):
            time.sleep(0.01)
        go.set()
    replies = [ask.result() for ask in asks]
    assert sorted(reply.status_code for reply in replies) == [200, 200, 200, 200, 429]
    assert sizes == [1, 3]
    for asked, reply in zip(["First?", *(f"Number {n}?" for n in range(4))], replies, strict=True):
        assert "Retry-After" in reply.headers or reply.json()["question"] == asked


def test_one_failure_spares_its_batch_and_the_server(serve, sight, post):
    script = sight.models.llm.script

    def failing(request):
        if "Bug" in request.prompt:
            raise ZeroDivisionError
        if "Quota" in request.prompt:
            raise RunStoppedError("the quota is used up")
        return script(request)

    sight.models.llm.script = failing
    site = serve()
    bad, good = (site.batcher.submit(Item(question=q, description="a fox")) for q in ("Bug", "Eh"))
    assert isinstance(bad.exception(), ZeroDivisionError)
    assert good.result().answer == "fox"
    reply = post(site, question="Quota?")
    assert (reply.status_code, reply.json()["detail"]) == (503, "the quota is used up")


def test_other_hosts_and_origins_are_refused(serve, post):
    site = serve()
    for headers, status in [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": site.url}, 200),
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
    ]:
        assert post(site, question="Who?", headers=headers).status_code == status, headers


def test_a_token_is_needed_by_header_or_by_signing_in(serve, post):
    site = serve(token=TOKEN)
    for given, status in [(TOKEN, 200), (TOKEN[:-1], 401)]:
        headers = {"Authorization": f"Bearer {given}"}
        assert post(site, question="Who?", headers=headers).status_code == status
    with httpx2.Client(base_url=site.url, trust_env=False) as visitor:
        assert visitor.get("/", params={"token": "wrong"}).status_code == 401
        assert visitor.get("/api/corrections").status_code == 401
        assert visitor.get(f"/?token={TOKEN}").headers["location"] == "/"
        assert visitor.get("/api/corrections").status_code == 200


def test_another_address_needs_a_token(monkeypatch, capsys):
    monkeypatch.delenv("WORDSIGHT_TOKEN", raising=False)
    monkeypatch.setattr(server, "listen", lambda *where: pytest.fail("it must not listen"))
    assert run(["serve", "--host", "0.0.0.0"]) == 2
    assert "needs a token" in capsys.readouterr().err
    with pytest.raises(UsageError, match="at least 16"):
        guards.check_access("0.0.0.0", "short")


def test_a_busy_port_is_named(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with server.listen("127.0.0.1", 0) as taken:
        assert run(["serve", "--port", str(taken.getsockname()[1])]) == 2
    assert "cannot listen on 127.0.0.1" in capsys.readouterr().err


def test_serve_refuses_ray(monkeypatch, capsys):
    monkeypatch.setattr(server, "listen", lambda *where: pytest.fail("it must not listen"))
    assert run(["serve", "--ray", "local"]) == 2
    assert "drop --ray" in capsys.readouterr().err


def test_replies_are_sent_without_delay():
    with (
        server.listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_an_asked_photo_is_saved_as_an_example(serve, post, cat):
    site = serve()
    row = json.dumps(post(site, question="What is it?", edited_description="A fox.").json())
    other = cat.with_name("coffee.jpg").read_bytes()
    assert post(site, "corrections", other, result=row, answer="vixen").status_code == 422
    assert post(site, "corrections", result=row, answer="vixen").status_code == 200
    [example] = read_examples(site.table)
    assert (example.answer, example.item.description) == ("vixen", "A fox.")
    assert example.item.image.read_bytes() == cat.read_bytes()


def test_an_uploaded_file_is_reviewed_without_opening_its_paths(serve, http, results):
    site = serve()
    review = http.post(f"{site.url}/api/reviews", files={"results": results.read_bytes()}).json()
    rows = f"{site.url}/api/reviews/{review['id']}/rows"
    assert [row["result"]["id"] for row in http.get(rows).json()] == ["d", "b", "c", "a"]
    cards = http.get(f"{site.url}/review/{review['id']}/cards/1").json()["html"]
    assert "purring" in cards
    assert "<img" not in cards
    assert http.get(f"{site.url}/review/{review['id']}/images/1/0").status_code == 404
    assert http.put(f"{rows}/1/answer", json={"answer": "Thing"}).json()["answer"] == "thing"
    [example] = read_examples(site.table)
    assert (example.item.image, example.item.description) == (None, "A photo of a cat on a rug")


def test_an_upload_that_is_not_results_is_named(serve, http):
    reply = http.post(f"{serve().url}/api/reviews", files={"results": ("mine.csv", b"a,b\n1,2\n")})
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith("mine.csv, line 1")


def test_a_typed_answer_that_is_not_there_is_null(serve, post):
    site = serve()
    row = post(site, question="What is the total?", type="number").json()
    assert (row["status"], row["answer"], row["trace"]["answer_type"]) == ("ok", None, "number")
    assert post(site, question="What?", type="money").status_code == 422
    assert post(site, question="What?", type="text", choices="a,b").status_code == 422
