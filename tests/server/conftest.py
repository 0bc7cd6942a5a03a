import threading
from contextlib import closing, contextmanager

import httpx
import pytest

from facetell.server.app import create_server, listen
from facetell.server.jobs import Jobs
from facetell.server.settings import Settings
from tests.evidence.toy import make_model, portrait, save_clip, save_photo


@pytest.fixture(scope="session")
def media(tmp_path_factory, astronaut):
    folder = tmp_path_factory.mktemp("media")
    make_model(folder / "model")
    save_photo(folder / "real.png", portrait(astronaut))
    save_photo(folder / "fake.png", portrait(astronaut, fake=True))
    save_clip(folder / "clip.mp4", astronaut)
    save_clip(folder / "clip.avi", astronaut, "mpeg4")
    (folder / "broken.jpg").write_bytes(b"\xff\xd8\xff broken")
    return folder


@pytest.fixture(scope="session")
def serving(media):
    @contextmanager
    def serving(**options):
        """A client of a real server on loopback. Its `jobs` are the server's."""
        settings = Settings(**{"port": 0, "model": str(media / "model"), "workers": 1} | options)
        with listen(settings) as listener, closing(Jobs(settings)) as jobs:
            server = create_server(jobs)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            try:
                with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                    client.jobs = jobs
                    yield client
            finally:
                server.should_exit = True
                thread.join()

    return serving


@pytest.fixture(scope="session")
def client(serving):
    with serving(max_upload=300_000, queue=3) as client:
        yield client


@pytest.fixture(scope="session")
def locked(serving):
    with serving(token="open-sesame", names=("checks.example",)) as client:
        yield client
