import numpy as np
import pytest
from loopback import LoopbackServer, chat_only, images_of
from PIL import Image

from wordsight import Wordsight
from wordsight.errors import RunStoppedError


@pytest.mark.isolated
def test_the_driver_sends_the_images_within_one_budget(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for number, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (9, 32, 32, 3))):
        Image.fromarray(pixels.astype(np.uint8)).save(tmp_path / f"{number}.png")
    server = LoopbackServer(chat_only("cat"))
    options = {"vision": "openai:eyes", "base_url": server.url, "method": "direct"}
    try:
        with pytest.raises(RunStoppedError, match="--max-requests 6"):
            list(Wordsight(**options, max_requests=6, ray="local").run(tmp_path, "What is it?"))
        assert [len(images_of(body)) for body in server.bodies] == [0] + [1] * 5
        rows = Wordsight(**options).run(tmp_path, "What is it?")
        assert [row.answer for row in rows] == ["cat"] * 9
        assert sum(len(images_of(body)) for body in server.bodies) == 9
    finally:
        server.stop()
