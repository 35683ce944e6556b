"""Images named by URL, in a run on Ray."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from PIL import Image
from scripted import ScriptedModel

from wordsight import Wordsight


@pytest.mark.isolated
def test_the_driver_fetches_and_the_workers_see_the_images(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    Image.linear_gradient("L").save(tmp_path / "ramp.png")
    Image.new("L", (64, 64)).save(tmp_path / "blank.png")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        names = ("ramp.png", "gone.png", "blank.png")
        rows = [{"image": f"http://127.0.0.1:{host.server_port}/{name}"} for name in names]
        sight = Wordsight(vision=ScriptedModel(), ray="local", workers=1)
        ramp, gone, blank = sight.describe_all(rows)
        host.shutdown()
    assert (ramp.status, ramp.warnings, blank.warnings) == ("ok", (), ("The image is blank.",))
    assert Path(ramp.trace.images[0].path).read_bytes() == (tmp_path / "ramp.png").read_bytes()
    assert "404" in gone.error
