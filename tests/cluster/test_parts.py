"""The parts of a run on Ray that need no cluster."""

from pathlib import Path

import pytest
from loopback import LoopbackServer, chat_only
from scripted import ScriptedModel

from wordsight import Wordsight
from wordsight.errors import RunStoppedError, UsageError
from wordsight.records import Item
from wordsight.runs.cluster.feed import MOST_TRIES, Feed, by_image
from wordsight.runs.cluster.serialise import pack, unpack
from wordsight.runs.cluster.sizing import WORKER_BYTES, WorkerPlan, plan_workers
from wordsight.runs.windows import Window, in_order, windows


def node(cores, gigabytes=256, gpus=0):
    return {"CPU": cores, "memory": gigabytes * 1e9, "GPU": gpus}


def on_cores(workers, cores, waits=False):
    return WorkerPlan(workers, cores, memory=WORKER_BYTES, waits=waits)


@pytest.mark.parametrize(
    ("machine", "workers", "plan"),
    [
        (node(2), None, WorkerPlan(1, 2)),
        (node(2, gigabytes=5), 2, WorkerPlan(2, 1)),
        (node(16, gigabytes=9), None, WorkerPlan(2, 8)),
        (node(8, gigabytes=3), None, WorkerPlan(1, 8)),
    ],
)
def test_workers_share_one_machine(machine, workers, plan):
    assert plan_workers([machine], workers, "auto", may_grow=False) == plan


@pytest.mark.parametrize(
    ("nodes", "workers", "device", "plan"),
    [
        ([node(0), node(16), node(16)], None, "auto", on_cores(8, 4)),
        ([node(6), node(6)], 3, "auto", on_cores(3, 3)),
        ([node(4), node(32, gpus=4), node(16, gpus=1)], None, "auto", WorkerPlan(5, 8, 1)),
        ([node(8, gpus=1)], None, "cpu", on_cores(2, 4)),
        # A small head beside large nodes.
        ([node(1, gigabytes=2), node(64, 64), node(64, 64)], None, "auto", on_cores(32, 4)),
        ([node(2, gigabytes=8), node(64, 64)], None, "auto", on_cores(16, 4)),
        ([node(2, gigabytes=8), node(64, 64)], 4, "auto", on_cores(4, 16)),
        # Nodes that are scaled to zero.
        ([node(4, gigabytes=8)], 8, "cuda", WorkerPlan(8, 1, gpus=1, waits=True)),
        ([node(0)], None, "cuda", WorkerPlan(1, 1, gpus=1, waits=True)),
        ([node(4, gigabytes=8)], 4, "auto", on_cores(4, 4, waits=True)),
    ],
)
def test_workers_fit_the_nodes_or_ask_for_more(nodes, workers, device, plan):
    assert plan_workers(nodes, workers, device, may_grow=True) == plan


def test_one_machine_does_not_wait_for_a_gpu():
    with pytest.raises(UsageError, match="no GPU"):
        plan_workers([node(8)], None, "cuda", may_grow=False)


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
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = LoopbackServer(chat_only("white"))
    url = server.url.replace("//", "//me:secret-word@")
    sight = Wordsight(llm="openai:big", vision="openai:eyes", base_url=url)
    parcel = pack((sight.engine.answering(), Item(question="asked", columns={"pay": "secret-sum"})))
    server.stop()
    assert b"asked" in parcel
    assert b"secret" not in parcel


def test_the_order_of_the_collections_dates_travels():
    work = Wordsight().engine.answering()
    work.context.date_orders["When?"] = "mdy"
    assert unpack(pack(work), None).context.date_orders == {"When?": "mdy"}


def test_one_image_and_an_empty_run_need_no_cluster(monkeypatch):
    monkeypatch.delattr("wordsight.runs.cluster.driver.drive")
    sight = Wordsight(llm=ScriptedModel(), ray="local")
    assert sight.ask(None, "What?", description="A cat.").answer == "cat"
    assert list(sight.run([])) == []


@pytest.mark.parametrize("options", [{"ray": "ray://head:10001"}, {"ray": "head"}, {"workers": 2}])
def test_unusable_settings(options):
    with pytest.raises(UsageError, match="local"):
        Wordsight(**options)
