"""The parts of a run on Ray that need no cluster."""

from pathlib import Path

import pytest
from scripted import ScriptedModel

from wordsight import Wordsight
from wordsight.errors import RunStoppedError, UsageError
from wordsight.records import Item
from wordsight.runs.cluster.feed import MOST_TRIES, Feed, by_image
from wordsight.runs.cluster.serialise import pack
from wordsight.runs.cluster.sizing import Crew, plan_crew
from wordsight.runs.windows import Window, in_order, windows


def node(cores, gigabytes=256, gpus=0):
    return {"CPU": cores, "memory": gigabytes * 1e9, "GPU": gpus}


@pytest.mark.parametrize(
    ("nodes", "workers", "crew"),
    [
        ([node(2)], None, Crew(1, 2, 0)),
        ([node(2)], 2, Crew(2, 1, 0)),
        ([node(16, gigabytes=9)], None, Crew(2, 8, 0)),
        ([node(8, gigabytes=3)], None, Crew(1, 8, 0)),
        ([node(0), node(16), node(16)], None, Crew(8, 4, 0)),
        ([node(6), node(6)], 3, Crew(3, 3, 0)),
        ([node(4), node(32, gpus=4), node(16, gpus=1)], None, Crew(5, 8, 1)),
    ],
)
def test_workers_fit_the_cores_memory_and_gpus(nodes, workers, crew):
    assert plan_crew(nodes, workers, may_use_gpus=True) == crew


def test_device_cpu_leaves_gpus_alone():
    assert plan_crew([node(8, gpus=1)], None, may_use_gpus=False) == Crew(2, 4, 0)


def test_an_images_rows_share_a_window_and_return_to_their_places():
    items = [Item(f"{q} {n}", Path(f"{n}.jpg")) for q in range(7) for n in range(100)]
    cut = list(windows(by_image(items), on_gpu=False, kind=None))
    assert len(cut) == 4
    assert sum(len({item.image for item in window.items}) for window in cut) == 100
    assert list(in_order((window, window.items) for window in cut[::-1])) == items


def test_the_input_is_read_only_so_far_past_the_oldest_open_window():
    source = (Window([n], [Item(str(n))]) for n in range(100))
    feed = Feed(source, ahead=3)
    for number in (1, 2, 0):
        feed.top_up()
        feed.finish(number)
    assert next(source).places == [3]


def test_rows_that_kill_every_worker_stop_the_run():
    feed = Feed(iter([Window([0], [Item("heavy")])]), ahead=1)
    feed.top_up()
    for _ in range(MOST_TRIES):
        feed.items(0)
    with pytest.raises(RunStoppedError, match="died on the rows from id heavy"):
        feed.items(0)


def test_no_secret_or_passed_column_travels(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    sight = Wordsight(llm="openai:big", base_url="http://me:secret-word@localhost:1/v1")
    parcel = pack((sight.engine.answering(), Item(question="asked", columns={"pay": "secret-sum"})))
    assert b"asked" in parcel
    assert b"secret" not in parcel


def test_one_image_and_an_empty_run_need_no_cluster(monkeypatch):
    monkeypatch.delattr("wordsight.runs.cluster.driver.drive")
    sight = Wordsight(llm=ScriptedModel(), ray="local")
    assert sight.ask(None, "What?", description="A cat.").answer == "cat"
    assert list(sight.run([])) == []


@pytest.mark.parametrize("options", [{"ray": "ray://head:10001"}, {"ray": "head"}, {"workers": 2}])
def test_unusable_settings(options):
    with pytest.raises(UsageError, match="local"):
        Wordsight(**options)
