import json
import os
import random
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from wordsight.errors import RunStoppedError
from wordsight.runs.journal import journal_path
from wordsight.runs.resume import ResumableRun

ASK = ("ask", "photos", "What?", "-o", "o.jsonl")
ASK_TABLE = ("ask", "t.csv", "What?", "-o", "o.jsonl", "-o", "o.csv")
# Forks a command for each line that it reads, so that twenty runs pay for the imports once.
LAUNCHER = """
import os, sys, time, zlib
from scripted import ScriptedModel
from wordsight import api
from wordsight.cli import main

def script(request):
    time.sleep(0.0002)
    return {str(zlib.crc32(request.prompt.encode())): 0.9}

real = api.Wordsight
api.Wordsight = lambda **options: real(**options, llm=ScriptedModel(script, identity="1"))
for line in sys.stdin:
    if not (child := os.fork()):
        os._exit(main.run(line.split()))
    print(child, flush=True)
    sys.stdin.readline()
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


def rows(name="o.jsonl"):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def write_table(count):
    lines = (f"thing {n},x" if n % 50 else ",x" for n in range(count))
    Path("t.csv").write_text("description,note\n" + "\n".join(lines))


def looked_at(done):
    return {picture.source.name for r in done.vision.requests for picture in r.pictures}


def test_a_repeat_does_only_what_is_new_changed_or_failed(cli):
    Path("photos/late.png").touch()
    assert cli(*ASK).status == 1
    for name, colour in {"late": "gray", "a": "white", "red": "pink"}.items():
        Image.new("RGB", (8, 8), colour).save(f"photos/{name}.png")
    Path("photos/green.png").unlink()
    done = cli(*ASK)
    assert (done.status, looked_at(done)) == (0, {"a.png", "late.png", "red.png"})
    assert "1 new, 2 changed, 1 removed" in done.err
    assert [row["id"] for row in rows()] == ["a.png", "blue.png", "late.png", "red.png"]
    again = cli(*ASK, "--concurrency", "2", "-o", "o.xlsx")
    assert (again.status, again.vision.requests, again.llm.requests) == (0, [], [])


def test_moved_rows_keep_their_answers_and_get_their_new_names(cli):
    Path("t.csv").write_text("image,note\nphotos/red.png,1\nphotos/blue.png,2\n")
    cli(*ASK_TABLE)
    moved = Path("photos/blue.png").rename("moved.png")
    Path("t.csv").write_text("image,note\nmoved.png,edited\nphotos/red.png,1\n")
    assert not cli(*ASK_TABLE).llm.requests
    first = rows()[0]
    assert (first["id"], first["image"], first["note"]) == ("1", "moved.png", "edited")
    assert first["trace"]["images"][0]["path"] == str(moved.absolute())


def test_results_of_another_setup_are_refused(cli):
    Path("e.csv").write_text("description,answer\na whale,whale\n")
    command = (*ASK, "--examples=e.csv", "--select=random")
    cli(*command)
    before = rows()
    refusals = {
        "method auto, not blind": cli(*command, "--method=blind"),
        "another revision": cli(*command, revision="2"),
        "task answer, not describe": cli("describe", "photos", "-o", "o.jsonl"),
    }
    Path("e.csv").write_text("description,answer\na whale,fish\n")
    refusals["other examples"] = cli(*command)
    for cause, done in refusals.items():
        assert (done.status, cause in done.err, rows()) == (2, True, before)
    assert cli(*command, "--overwrite").status == 0
    assert rows()[0]["trace"]["examples"][0]["answer"] == "fish"


def test_inputs_and_strangers_files_are_not_replaced(cli):
    write_table(2)
    Path("o.jsonl").write_text('{"id": "mine"}')
    assert "is an input" in cli("ask", "t.csv", "What?", "-o", "./t.csv").err
    assert cli(*ASK).status == 2
    assert rows() == [{"id": "mine"}]
    assert not journal_path(Path("o.jsonl")).exists()


@pytest.mark.parametrize("name", ["o.jsonl", "o.csv"])
@pytest.mark.parametrize("during_the_run", [False, True])
def test_edits_to_an_output_are_never_lost(cli, name, during_the_run):
    cli("ask", "photos", "What?", "-o", name)
    edited = Path(name).read_bytes().replace(b'"cat"', b'"lynx"', 1)

    def edit(request=None):
        Path(name).write_bytes(edited)
        return {"a cat": 1}

    if not during_the_run:
        edit()
    done = cli("ask", "photos", "What?", "Why?", "-o", name, script=edit)
    assert (done.status, Path(name).read_bytes()) == (2, edited)
    assert "has been changed" in done.err


@pytest.mark.parametrize("cut", [1, 40, 1500])
def test_a_half_written_last_line_is_repaired(cli, cut):
    cli(*ASK)
    whole = Path("o.jsonl").read_bytes()
    Path("o.jsonl").write_bytes(whole[:-cut])
    assert (cli(*ASK).status, Path("o.jsonl").read_bytes()) == (0, whole)


def test_a_damaged_journal_is_rebuilt(cli):
    cli(*ASK)
    journal_path(Path("o.jsonl")).write_bytes(b"\xee" * 9000)
    done = cli(*ASK, "--overwrite")
    assert (done.status, len(looked_at(done)), len(rows())) == (0, 3, 3)


def test_a_second_run_on_one_output_is_refused(cli):
    with ResumableRun([Path("o.jsonl")], {}):
        done = cli("ask", "photos", "What?", "-o", "other.csv", "-o", "o.jsonl")
    assert (done.status, "another run is writing o.jsonl" in done.err) == (2, True)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, RunStoppedError("out of credit")])
def test_a_stopped_run_shows_what_it_has_and_resumes(cli, stop):
    def script(request):
        if "thing 999" in request.prompt:
            raise stop
        return {"a cat": 1}

    write_table(1000)
    assert cli(*ASK_TABLE, script=script).status == 3
    saved = sum(row["status"] == "ok" for row in rows())
    assert 0 < saved < 980
    assert len(cli(*ASK_TABLE).llm.requests) == 980 - saved
    assert [row["id"] for row in rows()] == [str(n) for n in range(1, 1001)]


def test_a_stopped_run_leaves_a_finished_output_alone(cli):
    def script(request):
        raise KeyboardInterrupt

    cli(*ASK)
    before = rows()
    assert cli("ask", "photos", "What?", "Why?", "-o", "o.jsonl", script=script).status == 3
    assert rows() == before


@pytest.mark.parametrize("room", [20_000, 300_000])
def test_a_full_disk_stops_the_run_resumably(cli, room):
    write_table(300)
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, usual[1]))
    try:
        done = cli(*ASK_TABLE)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (done.status, "make room" in done.err) == (3, True)
    assert (cli(*ASK_TABLE).status, len(rows())) == (1, 300)


def test_twenty_kills_end_like_an_uninterrupted_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(600)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", LAUNCHER], **pipes) as launcher:

        def launch(name, kill_after=None):
            print(f"ask t.csv What? -o {name}.jsonl -o {name}.csv", file=launcher.stdin, flush=True)
            child, start = int(launcher.stdout.readline()), time.monotonic()
            if kill_after is not None:
                time.sleep(kill_after)
                os.kill(child, signal.SIGKILL)  # not yet waited for, so the id is still its own
            print(file=launcher.stdin, flush=True)
            return int(launcher.stdout.readline()), time.monotonic() - start

        _, seconds = launch("whole")
        for cached in Path(os.environ["WORDSIGHT_CACHE"]).iterdir():
            cached.unlink()
        moments = random.Random(0)
        statuses = []
        while statuses.count(-signal.SIGKILL) < 20:
            statuses.append(launch("killed", moments.uniform(0, seconds * 0.7))[0])
        assert set(statuses) <= {-signal.SIGKILL, 1}
        assert launch("killed")[0] == 1
    for suffix in (".jsonl", ".csv"):
        assert Path(f"killed{suffix}").read_bytes() == Path(f"whole{suffix}").read_bytes()
    assert not list(tmp_path.glob(".*.draft"))


def test_overwrite_keeps_no_answer_of_another_release(cli, monkeypatch):
    cli(*ASK)
    assert not cli(*ASK, "--overwrite").vision.requests
    monkeypatch.setattr("wordsight.release.VERSION", "99.0")
    assert not cli(*ASK).vision.requests
    assert len(looked_at(cli(*ASK, "--overwrite"))) == 3
    assert not cli(*ASK, "--overwrite").vision.requests
