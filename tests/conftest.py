import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import facetell

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _session_cache(tmp_path_factory):
    os.environ["FACETELL_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[1] / "examples"


@pytest.fixture(scope="session")
def astronaut(examples):
    return np.asarray(Image.open(examples / "astronaut.jpg"))


@pytest.fixture(scope="session")
def altered(examples):
    return np.asarray(Image.open(examples / "astronaut-altered.jpg"))


@pytest.fixture(scope="session")
def scanner():
    return facetell.Scanner()
