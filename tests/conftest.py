import os
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def empty_cache(tmp_path_factory, monkeypatch):
    """Each test starts with no cached results. Downloads and converted weights are kept."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("WORDSIGHT_CACHE", str(folder))
    return folder


@pytest.fixture(autouse=True)
def stand_ins_for_child_processes(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
