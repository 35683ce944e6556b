import logging
import threading
import time

from PIL import Image
from scripted import ColourMatcher, ScriptedModel

from wordsight.activity import note_done, under_way, working
from wordsight.files.images import identify
from wordsight.models.cached import complete_cached
from wordsight.models.protocols import Request
from wordsight.models.vectors import image_vectors
from wordsight.runs import progress as module
from wordsight.runs.progress import Pace, progress


class Run:
    """Windows of rows on a clock that the test moves."""

    def __init__(self, rows):
        self.now = 0.0
        self.pace = Pace(rows, lambda: self.now)

    def window(self, seconds, rows=32, reused=False):
        self.now += seconds
        for _ in range(rows):
            self.pace.advance(reused)


def test_the_time_before_the_first_rows_is_not_taken_for_their_cost():
    run = Run(320)
    run.window(100)
    assert str(run.pace) == "32/320 rows"
    run.window(16)
    assert str(run.pace) == "64/320 rows, 2.0 rows/s, 0:02:08 left"


def test_rows_that_were_cheap_at_first_are_forgotten():
    run = Run(10_000)
    run.window(0.1, 5000, reused=True)
    for _ in range(4):
        run.window(1, 250)
    for _ in range(3):
        run.window(64)
    assert "2.0 s a row" in str(run.pace)


def test_the_time_left_runs_down_through_one_window_and_no_further():
    run = Run(128)
    run.window(16)
    run.window(16)
    run.now += 10
    assert str(run.pace).endswith("0:00:22 left")
    run.now += 1000
    assert str(run.pace).endswith("0:00:16 left")


def test_the_phase_is_shown_with_the_innermost_work():
    with working("learning from the examples"), working("vision model", 8, "prompts"):
        with working("matcher", 1000):
            note_done(320)
            shown = "0/5 rows; learning from the examples; matcher: 320 of 1,000 images"
            assert str(Pace(5)) == shown
        assert under_way()[-1] == "vision model: 0 of 8 prompts"
    assert under_way() == []


def test_another_thread_does_not_add_to_the_count():
    with working("matcher", 10):
        other = threading.Thread(target=note_done)
        other.start()
        other.join()
        assert under_way() == ["matcher: 0 of 10 images"]


def logged_lines(caplog, wanted):
    with caplog.at_level(logging.INFO, "wordsight"), working("converting"), progress(3):
        deadline = time.monotonic() + 20
        while len(caplog.messages) < wanted and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(0.1)
    return caplog.messages


def test_a_log_gets_lines_while_no_row_finishes(monkeypatch, caplog):
    monkeypatch.setattr(module, "SECONDS_BETWEEN_LINES", 0.01)
    assert logged_lines(caplog, 3)[2].endswith(" 0/3 rows; converting")


def test_the_log_of_a_long_run_gets_fewer(monkeypatch, caplog):
    monkeypatch.setattr(module, "SECONDS_BETWEEN_LINES", 0.01)
    monkeypatch.setattr(module, "WATCHED_SECONDS", 0)
    assert len(logged_lines(caplog, 1)) == 1


def test_model_calls_count_what_the_cache_lacks():
    shown = []
    model = ScriptedModel(lambda request: shown.extend(under_way()) or {"a": 1.0})
    model.chunk_requests = 2
    complete_cached(model, [Request("known")])
    complete_cached(model, [Request(prompt) for prompt in ("known", "a", "b", "c")])
    assert shown[-1] == "language model: 2 of 3 prompts"


def test_the_matcher_counts_its_images():
    shown, matcher = [], ColourMatcher()
    embed = matcher.embed_images
    matcher.embed_images = lambda pixels: shown.extend(under_way()) or embed(pixels)
    image_vectors(matcher, [identify(Image.new("L", (8, 8), grey)) for grey in range(40)])
    assert shown == ["matcher: 0 of 40 images", "matcher: 32 of 40 images"]
