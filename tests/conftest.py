import pytest


@pytest.fixture(autouse=True)
def empty_cache(tmp_path_factory, monkeypatch):
    """Each test starts with no cached results. Downloads and converted weights are kept."""
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("WORDSIGHT_CACHE", str(folder))
    return folder
