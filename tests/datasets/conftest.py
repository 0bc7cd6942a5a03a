import pytest


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FACETELL_CACHE", str(tmp_path_factory.mktemp("cache")))
