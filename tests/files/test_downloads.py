import io
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from bag_of_words import BagOfWords
from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight import Wordsight
from wordsight.cli.main import run
from wordsight.files.downloads import downloads_folder, fetched, kept_downloads
from wordsight.files.images import fetching
from wordsight.files.tables.rows import build_item
from wordsight.render.thumbnails import ImageFinder


def png(seed):
    file = io.BytesIO()
    Image.linear_gradient("L").rotate(sum(seed.encode())).save(file, "PNG")
    return file.getvalue()


class Host(BaseHTTPRequestHandler):
    """The first part of a path says how to behave."""

    def do_GET(self):
        self.server.asked[self.path] += 1
        kind, body = self.path.split("/")[1], png(self.path)
        is_first = self.server.asked[self.path] == 1
        status = {"dead": 404, "busy": 503, "flaky": 503 if is_first else 200, "moved": 302}
        if kind == "together":
            self.server.together.wait(10)
        time.sleep(0.1 * (kind == "late"))
        self.send_response(status.get(kind, 200))
        self.send_header("Location", "/ok/a.png")
        if kind in ("cut", "huge") and is_first:
            self.send_header("Content-Length", {"cut": len(body) + 9, "huge": 10**12}[kind])
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(b"<html>Log in</html>" if kind == "page" else body)
            while kind in ("endless", "slow"):
                self.wfile.write(bytes(2**16 if kind == "endless" else 1))
                time.sleep(0.001)

    def log_message(self, *_):
        pass


@pytest.fixture
def host(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(fetching, "PAUSES", (0, 0))
    with ThreadingHTTPServer(("127.0.0.1", 0), Host) as server:
        server.asked, server.together = Counter(), threading.Barrier(4)
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def fetch(*urls, **cells):
    rows = ({"image": url, **cells} for url in urls)
    return list(fetched(build_item(row, "", {c: c for c in row}, Path()) for row in rows))


def sight(**options):
    llm, vision = ScriptedModel(identity="llm"), ScriptedModel(identity="vision")
    return Wordsight(llm=llm, vision=vision, embedder=BagOfWords(), **options)


def test_images_come_several_at_a_time_in_order_and_once(host):
    paths = [f"/together/{n}.png" for n in (0, 0, 1, 2, 3, 0)]
    for _ in range(2):
        items = fetch(*(host.url + path for path in paths))
        assert [item.image.read_bytes() for item in items] == list(map(png, paths))
    assert list(host.asked.values()) == [1] * 4


@pytest.mark.parametrize("kind", ["flaky", "cut", "moved"])
def test_a_passing_fault_is_tried_again_and_a_redirect_is_followed(host, kind):
    (item,) = fetch(f"{host.url}/{kind}/a.png")
    assert (item.problem, item.image.exists(), host.asked.total()) == (None, True, 2)


@pytest.mark.parametrize(
    ("kind", "cause", "tries"),
    [
        ("dead", "answered 404", 1),
        ("busy", "answered 503", 3),
        ("page", "not an image", 1),
        ("huge", "limit of 1 MB", 1),
        ("endless", "limit of 1 MB", 1),
        ("slow", "more than 0.5 seconds", 3),
    ],
)
def test_a_failure_names_its_cause_and_keeps_nothing(host, monkeypatch, kind, cause, tries):
    monkeypatch.setattr(fetching, "MAX_BYTES", 10**6)
    monkeypatch.setattr(fetching, "SECONDS", 0.5 if kind == "slow" else 30)
    url = f"{host.url}/{kind}/a.png?key=secret"
    for item in fetch(url, url):
        assert cause in item.problem
        assert "secret" not in item.problem
    assert (host.asked.total(), list(kept_downloads())) == (tries, [])


def test_a_program_that_leaves_rows_unread_can_exit(host):
    script = """
import sys
from wordsight.files.downloads import download_path, fetched
from wordsight.records import Item
rows = fetched(Item(image=download_path(url), urls=(url,)) for url in sys.argv[1:])
print(next(rows).image.exists())
"""
    command = [sys.executable, "-c", script, f"{host.url}/ok/a.png", f"{host.url}/slow/b.png"]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=30)
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "True\n", "")


def test_a_mistyped_url_is_a_problem_of_its_row(monkeypatch):
    monkeypatch.setattr(fetching, "PAUSES", (0, 0))
    assert all("cannot fetch" in item.problem for item in fetch("http://", "http://[1/a.jpg"))


def test_a_url_cannot_choose_where_it_is_kept(host):
    (item,) = fetch(f"{host.url}/ok/..%2F..%2F..%2Fa.png%00.exe")
    assert item.image.resolve().parent.parent == downloads_folder().resolve()


def test_an_image_with_ready_made_words_is_not_fetched(host):
    (item,) = fetch(f"{host.url}/ok/a.png", description="a cat")
    assert (item.problem, host.asked.total()) == (None, 0)


def test_a_run_fetches_its_rows_and_examples_and_a_repeat_needs_no_network(host, tmp_path):
    urls = [f"{host.url}/{path}" for path in ("ok/a.png", "dead/b.png", "ok/c.png")]
    (tmp_path / "t.csv").write_text("\n".join(["image", *urls]))
    (tmp_path / "e.csv").write_text(f"image,answer\n{host.url}/ok/e.png,a dog")
    options = {"method": "caption", "examples": tmp_path / "e.csv"}
    for output in (tmp_path / "a.jsonl", tmp_path / "a.jsonl", None):
        results = list(sight(**options).run(tmp_path / "t.csv", "What is it?", output=output))
        assert [(r.image, r.status) for r in results] == [
            *zip(urls, ["ok", "error", "ok"], strict=True)
        ]
    assert host.asked == {"/ok/a.png": 1, "/ok/c.png": 1, "/ok/e.png": 1, "/dead/b.png": 3}
    assert ImageFinder().find(results[0])[0].path.read_bytes() == png("/ok/a.png")


def test_labelling_starts_before_the_last_image_has_come(host, monkeypatch):
    class Releasing(ColourMatcher):
        def embed_images(self, pixels):
            if not self.images:
                host.together.wait(10)
            return super().embed_images(pixels)

    host.together = threading.Barrier(2)
    monkeypatch.setattr("wordsight.jobs.collection._lot", lambda item: int(item.id))
    paths = [*(f"ok/{n}.png" for n in range(40)), "together/last.png"]
    rows = [{"image": f"{host.url}/{path}"} for path in paths]
    results = sight(matcher=Releasing(), effort="low").classify_all(rows, "black,white")
    assert [result.status for result in results] == ["ok"] * 41
    assert host.asked.total() == 41


def test_a_saved_labelling_run_fetches_each_image_once(host, tmp_path):
    rows = [{"image": f"{host.url}/late/{n}.png"} for n in range(40)]
    model = sight(matcher=ColourMatcher(), effort="low")
    assert model.classify_all(rows, "black,white", output=tmp_path / "a.csv").tally.answered == 40
    assert list(host.asked.values()) == [1] * 40


def test_a_url_in_python_is_fetched_and_the_cache_commands_know_of_it(host, capsys):
    assert sight().describe(f"{host.url}/ok/a.png").status == "ok"
    run(["cache", "info"])
    assert "downloads 1 " in capsys.readouterr().out
    for option, left in ((["--features"], 1), ([], 0)):
        run(["cache", "clear", *option])
        assert len(list(kept_downloads())) == left
