import subprocess
import sys

import pytest

from wordsight.files.cache import Store, replies_store


def test_the_least_recently_used_go_first():
    store = Store("features", max_bytes=500_000)
    for number in range(10):
        store.put({str(number): bytes(100_000)})
        store.get(["0"])
    assert sorted(store.get(map(str, range(10)))) == ["0", "7", "8", "9"]
    assert store.size() < 700_000


def test_a_damaged_value_is_a_miss():
    store = replies_store()
    store.put({"a": b"a brown dog", "b": b"fine"})
    store.path.write_bytes(store.path.read_bytes().replace(b"brown", b"green"))
    assert store.get("ab") == {"b": b"fine"}


@pytest.mark.parametrize("kept", [0, 200, 5000])
def test_a_damaged_file_is_rebuilt(kept, caplog):
    store = replies_store()
    store.put({"a": b"old"})
    store.path.write_bytes(store.path.read_bytes()[:kept].ljust(store.size(), b"\xee"))
    assert store.get("a") == {}
    store.put({"a": b"new"})
    assert store.get("a") == {"a": b"new"}
    assert "rebuilt" in caplog.text


def test_a_full_disk_keeps_what_was_stored():
    replies_store().put({"a": b"paid for"})
    script = """
import resource
from wordsight.files.cache import replies_store
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
replies_store().put({"b": bytes(100_000)})
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True)
    assert b"without the cache" in ended.stderr
    assert replies_store().get("ab") == {"a": b"paid for"}


def test_processes_share_one_cache():
    script = """
import sys
from wordsight.files.cache import replies_store
for number in range(40):
    entry = {f"{sys.argv[1]} {number}": b"x"}
    replies_store().put(entry)
    assert replies_store().get(entry) == entry
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abcd"]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert replies_store().count() == 160


@pytest.mark.parametrize("page", [1, 2, 3, 40, 41, 80])
def test_one_bad_page_costs_few_replies_and_the_file_is_kept(page):
    store, keys = replies_store(), [f"key {number}" for number in range(1000)]
    store.put(dict.fromkeys(keys, bytes(300)))
    damaged = bytearray(store.path.read_bytes())
    damaged[4096 * page : 4096 * (page + 1)] = b"\xee" * 4096
    store.path.write_bytes(damaged)
    store.get(keys)
    store.put({"key 0": b"again"})
    (aside,) = store.path.parent.glob("*.damaged-*")
    assert aside.read_bytes() == damaged
    if page > 1:  # that one leads to all the rows
        assert len(store.get(keys)) > 980
    store.clear()
    assert not aside.exists()
