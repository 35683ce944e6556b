"""`--ray ADDRESS`, where the node that works cannot see the driver's files, cache or key."""

import functools
import json
import os
import subprocess
import sys
import zlib
from contextlib import contextmanager
from pathlib import Path

import pytest
from bag_of_words import BagOfWords
from loopback import LoopbackServer, chat_only
from PIL import Image
from ray import cloudpickle
from scripted import ColourMatcher, ScriptedModel

from wordsight import UsageError, api
from wordsight.cli.main import run
from wordsight.files.images import decode
from wordsight.reason.labels.survey import SECOND_OPINIONS

HEAD = """
import sys, ray
from wordsight.runs.cluster.connection import connected
with connected("local"):
    print(ray.get_runtime_context().gcs_address, flush=True)
    sys.stdin.read()
"""
# `ray start` joins no cluster that is on loopback alone.
NODE = """
import subprocess, sys
from ray._private.node import Node
from ray._private.parameter import RayParams
address, hidden = sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "none", hidden], check=True)
resources = {"num_cpus": 2, "num_gpus": 2, "object_store_memory": 10**8}  # declared, not real
Node(RayParams(gcs_address=address, **resources), head=False)
print("ready", flush=True)
sys.stdin.read()
"""


@contextmanager
def cluster(hidden, node_cache):
    os.environ.update(
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # every node's address is loopback
        RAY_USAGE_STATS_ENABLED="0",
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=os.urandom(16).hex(),
    )
    no_cores = os.environ | {"RAY_OVERRIDE_RESOURCES": '{"CPU": 0}'}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", HEAD], env=no_cores, **pipes) as head:
        address = head.stdout.readline().strip()
        command = ["unshare", "--mount", sys.executable, "-c", NODE, address, hidden]
        own_cache = os.environ | {"WORDSIGHT_CACHE": str(node_cache)}
        with subprocess.Popen(command, env=own_cache, cwd="/", **pipes) as node:
            assert node.stdout.readline() == "ready\n"
            yield address


def by_content(request):
    """Any pixel or word that went astray changes the reply."""
    seen = [decode(picture.source, 8).getpixel((0, 0)) for picture in request.pictures]
    number = zlib.crc32(f"{request.prompt}{seen}".encode())
    return {f"shade {seen}": 0.4, "dark": number % 30 / 100 + 0.01, "light": 0.155}


def rows_in(name):
    return list(map(json.loads, Path(name).read_text().splitlines()))


@pytest.mark.isolated
def test_each_command_gives_what_a_local_run_gives(tmp_path, monkeypatch, capsys):
    folder = tmp_path / "driver"
    folder.mkdir()
    monkeypatch.chdir(folder)
    lines = [f"{n}.png,{'dark' if n < 35 else 'light'},note {n}\n" for n in range(70)]
    for n in range(69):
        Image.new("RGB", (8, 8), (3 * n,) * 3).save(f"{n}.png")
    Path("posts.csv").write_text("image,label,remark\n" + "".join(lines))
    Path("prompt.txt").write_text("{examples}\nSeen: {image} So:")
    Path("book.toml").write_text(
        '[[variables]]\nname = "tone"\nquestion = "Tone?"\nlabels = ["dark", "light"]\n'
        'column = "label"\n[[variables]]\nname = "thing"\nquestion = "What is it?"\n'
    )
    vision = ScriptedModel(by_content, "vision", identity="vision")
    llm = ScriptedModel(by_content, "llm", identity="llm")
    real = api.Wordsight
    own = {"vision": vision, "matcher": ColourMatcher(), "embedder": BagOfWords()}
    monkeypatch.setattr(api, "Wordsight", functools.partial(real, llm=llm, **own))
    cloudpickle.register_pickle_by_value(sys.modules[__name__])

    with cluster(folder, tmp_path / "node") as address:
        on_cores = ["--ray", address, "--device", "cpu"]
        from_examples = "--select random --calibrate 0"
        for n, command in enumerate(
            [
                "describe posts.csv",
                f"classify posts.csv --codebook book.toml {from_examples}",
                f"eval table --data posts.csv --folds 2 --template prompt.txt {from_examples}",
            ]
        ):
            vision.requests.clear()
            llm.requests.clear()
            status = run([*command.split(), "-o", f"ray{n}.jsonl", *on_cores])
            assert (status, llm.requests) == (1, []), capsys.readouterr().err
            # The driver answers no row. It only puts the labels to a few, for the collection fit.
            assert all(request.options for request in vision.requests)
            assert len({request.pictures for request in vision.requests}) <= SECOND_OPINIONS
            assert run([*command.split(), "-o", f"here{n}.jsonl"]) == 1
            assert rows_in(f"ray{n}.jsonl") == rows_in(f"here{n}.jsonl")
            assert [row["status"] for row in rows_in(f"ray{n}.jsonl")] == ["ok"] * 69 + ["error"]
        assert list((tmp_path / "node").glob("replies*"))

        gpus = ScriptedModel(lambda _: {os.environ["CUDA_VISIBLE_DEVICES"]: 0.9})
        (result,) = real(vision=gpus, ray=address).describe_all([{"image": "0.png"}])
        assert result.description in ("A photo of 0", "A photo of 1")

        monkeypatch.setattr(api, "Wordsight", functools.partial(real, **own))
        monkeypatch.setenv("OPENAI_API_KEY", "the-drivers-own")
        server = LoopbackServer(chat_only("rice"))
        hosted = ["--llm", "openai:big", "--base-url", server.url, "--max-requests", "50"]
        paid = ["ask", "posts.csv", "What?", "--limit", "69", "-o", "paid.jsonl", *hosted]
        assert run([*paid, *on_cores, "--workers", "2"]) == 3
        assert len(server.bodies) == 50
        assert "reached --max-requests 50" in capsys.readouterr().err
        assert run([*paid, *on_cores]) == 0
        assert [row["remark"] for row in rows_in("paid.jsonl")] == [f"note {n}" for n in range(69)]
        assert len(server.sent("shade")) == 69
        assert set(server.authorizations) == {"Bearer the-drivers-own"}


@pytest.mark.isolated
def test_an_address_with_no_cluster_is_refused():
    examples = str(Path(__file__).parents[2] / "examples")
    vision = ScriptedModel()
    with pytest.raises(UsageError, match=r"cannot join the Ray cluster at 127.0.0.1:6379"):
        list(api.Wordsight(vision=vision, ray="127.0.0.1:6379").describe_all([{"image": examples}]))
