import pytest

from facetell.datasets import fingerprints


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FACETELL_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def one_process(monkeypatch):
    """Starting workers takes longer than reading a few tiny files."""
    monkeypatch.setattr(fingerprints, "in_parallel", lambda function, items, *_: map(function, items))
