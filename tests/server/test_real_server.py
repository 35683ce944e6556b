"""The commands against `transformers serve`, which this module starts and stops on loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
VISION = "HuggingFaceTB/SmolVLM-256M-Instruct"
EXAMPLES = Path(__file__).parents[2] / "examples"
START_SECONDS = 180


@pytest.fixture
def real_server(request, tmp_path):
    folder = snapshot_download(
        request.param, allow_patterns=["*.json", "*.safetensors", "merges.txt"]
    )
    if request.param == VISION:
        folder = without_tiles(folder, tmp_path / "vision")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder]
    command += ["--host", "127.0.0.1", "--port", str(port), "--device", "cpu", "--dtype", "float32"]
    # The weights are here, so the server has no cause to call anyone.
    silence = ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_UPDATE_CHECK", "HF_HUB_DISABLE_TELEMETRY")
    log = tmp_path / "server.log"
    with log.open("w") as sink:
        environment = os.environ | dict.fromkeys(silence, "1")
        process = subprocess.Popen(command, env=environment, stdout=sink, stderr=sink)
    try:
        deadline = time.monotonic() + START_SECONDS
        while not is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield process, [f"openai:{folder}", "--base-url", f"http://127.0.0.1:{port}/v1"]
    finally:
        process.terminate()
        process.wait(60)


def without_tiles(folder, copy):
    """The server would read each image as 13 tiles, at ten times the cost."""
    settings = "preprocessor_config.json"
    shutil.copytree(folder, copy, ignore=shutil.ignore_patterns(settings), copy_function=os.symlink)
    usual = json.loads(Path(folder, settings).read_text())
    (copy / settings).write_text(json.dumps(usual | {"do_image_splitting": False}))
    return copy


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wordsight(*arguments):
    program = "from wordsight.cli.main import main; main()"
    command = [sys.executable, "-c", program, *map(str, arguments), "--json"]
    run = subprocess.run(command, capture_output=True, text=True, timeout=180)
    assert run.returncode == 0, run.stdout + run.stderr
    return [json.loads(line) for line in run.stdout.splitlines()]


@pytest.mark.parametrize("real_server", [LLM], indirect=True)
def test_ask_and_classify_with_a_real_server_and_then_without_it(real_server, tmp_path):
    process, server = real_server
    table = tmp_path / "rows.csv"
    table.write_text("description\nA photo of a brown dog.\nA photo of a white cat.\n")
    ask = ["ask", table, "What animal is in the photo?", "--llm", *server]

    asked = wordsight(*ask)
    assert "dog" in asked[0]["answer"].lower()
    assert "cat" in asked[1]["answer"].lower()
    assert [len(row["trace"]["calls"]) for row in asked] == [1, 1]

    labels = ["--labels", "white cat,brown dog", "--question", "What animal is in the photo?"]
    labelled = wordsight("classify", table, *labels, "--llm", *server)
    assert [row["answer"] for row in labelled] == ["brown dog", "white cat"]

    process.terminate()
    process.wait(60)
    assert wordsight(*ask) == asked


@pytest.mark.parametrize("real_server", [VISION], indirect=True)
def test_a_real_vision_model_sees_the_image(real_server):
    cat, server = EXAMPLES / "cat.jpg", ["--vision", *real_server[1]]
    (described,) = wordsight("describe", cat, *server)
    assert described["description"].startswith("A photo of")
    assert "cat" in described["description"]

    direct = [*server, "--method", "direct"]
    assert wordsight("ask", cat, "What animal is this?", *direct)[0]["answer"] == "cat"
