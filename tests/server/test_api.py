import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import facetell
from facetell.errors import SettingError
from facetell.server import jobs as jobs_module
from facetell.server.guard import Guard
from facetell.server.settings import Settings
from facetell.workers import Worker
from tests.evidence.toy import HOSTILE

FORM = {"Content-Type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'


def post(client, path, route="/v1/scan", **options):
    return client.post(route, files={"file": (path.name, path.read_bytes())}, **options)


def until(condition):
    for _ in range(3000):
        if value := condition():
            return value
        time.sleep(0.01)
    pytest.fail("it never happened")


def result_of(client, job):
    return until(lambda: client.get(f"/v1/jobs/{job['id']}").json()["result"])


def is_clean(client):
    return not client.jobs.unfinished and not list(client.jobs.folder.iterdir())


def freeze(client):
    """Stop the only worker, as a hung decoder would."""
    (worker,) = client.jobs._idle.queue
    worker.call(abs, 0)
    worker._process.send_signal(signal.SIGSTOP)
    return worker._process


@contextmanager
def half_sent(client, body=PART + b"abc", length=9999):
    with socket.create_connection(("127.0.0.1", client.base_url.port), 30) as connection:
        head = f"POST /v1/scan HTTP/1.1\r\nHost: localhost\r\nContent-Length: {length}\r\n"
        connection.sendall(f"{head}Content-Type: {FORM['Content-Type']}\r\n\r\n".encode() + body)
        yield connection


def test_command_python_and_http_agree_and_stopping_leaves_nothing(scanner, examples, tmp_path, monkeypatch):
    monkeypatch.chdir(examples)
    command, names = [sys.executable, "-m", "facetell"], ["astronaut-altered.jpg", "clip-altered.mp4"]
    printed = subprocess.check_output([*command, "scan", "--json", *names], text=True).splitlines()
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [*command, "serve", "--port", "0"], stdout=subprocess.PIPE, env=environment
    ) as server:
        try:
            url = server.stdout.readline().split()[3].decode()
            assert url.startswith("http://127.0.0.1:")
            with httpx.Client(base_url=url, timeout=60, trust_env=False) as client:
                assert [post(client, examples / name).text for name in names] == printed
                assert post(client, examples / names[1], "/v1/jobs").status_code == 202
        finally:
            server.terminate()
    assert [scanner.scan(name).to_json() for name in names] == printed
    assert not list(tmp_path.glob("facetell*"))


def test_a_broken_file_gets_the_commands_answer(client, media):
    answer = post(client, media / "broken.jpg")
    expected = facetell.scan(media / "broken.jpg", media / "model").model_copy(update={"path": "broken.jpg"})
    assert (answer.status_code, answer.text) == (200, expected.to_json())
    assert is_clean(client)


@pytest.mark.parametrize("name", ["../../x.png", "Ünï 顔.png", HOSTILE.replace("\x1b", ""), "a;b%20.png"])
def test_a_name_is_only_a_label(client, name):
    assert client.post("/v1/scan", files={"file": (name, b"")}).json()["path"] == name


def test_a_job_gives_the_same_result_and_its_evidence(client, media):
    job = post(client, media / "clip.mp4", "/v1/jobs?evidence=true").json()
    assert result_of(client, job) == post(client, media / "clip.mp4").json()
    assert is_clean(client)
    assert "Likely fake" in client.get(f"/v1/jobs/{job['id']}/report").text
    assert len(client.get(f"/v1/jobs/{job['id']}/frames").json()) == 9
    assert client.delete(f"/v1/jobs/{job['id']}").json()["progress"] == 1
    assert client.get(f"/v1/jobs/{job['id']}").status_code == 404


def test_a_job_reports_its_progress(client, media, monkeypatch):
    seen, call = [], Worker.call

    def halfway(worker, function, item, progress):
        progress(0.5)
        seen.append(httpx.get(client.base_url.join(f"/v1/jobs/{Path(item).name}"), trust_env=False).json())
        return call(worker, function, item, progress)

    monkeypatch.setattr(Worker, "call", halfway)
    result_of(client, post(client, media / "broken.jpg", "/v1/jobs").json())
    assert (seen[0]["state"], seen[0]["progress"], seen[0]["result"]) == ("running", 0.5, None)


def test_old_jobs_are_forgotten(client, media, monkeypatch):
    monkeypatch.setattr(jobs_module, "KEPT", 1)
    first, second = (post(client, media / "broken.jpg", "/v1/jobs").json() for _ in range(2))
    result_of(client, second)
    assert client.get(f"/v1/jobs/{first['id']}").status_code == 404
    assert client.get(f"/v1/jobs/{second['id']}/report").status_code == 409


def test_a_full_queue_answers_429_and_cancelling_frees_it(client, media):
    process = freeze(client)
    jobs = [post(client, media / "real.png", "/v1/jobs").json() for _ in range(3)]
    refused = post(client, media / "real.png")
    assert (refused.status_code, refused.headers["retry-after"]) == (429, "2")
    assert client.get("/health").json()["jobs"] == 3
    for job in (jobs[1], jobs[0]):
        assert client.delete(f"/v1/jobs/{job['id']}").json()["state"] == "cancelled"
    assert process.poll() is not None
    assert result_of(client, jobs[2])["verdict"] == "likely_real"
    assert is_clean(client)


def test_a_crash_costs_one_file(client, media):
    process = freeze(client)
    doomed, waiting = (post(client, media / "fake.png", "/v1/jobs").json() for _ in range(2))
    process.kill()
    assert "crashed" in result_of(client, doomed)["reason"]
    assert result_of(client, waiting)["verdict"] == "likely_fake"


def test_a_hang_costs_one_file(client, media, monkeypatch):
    freeze(client)
    with monkeypatch.context() as patch:
        patch.setattr(client.jobs._idle.queue[0], "_patience", 0.1)
        assert "stalled" in post(client, media / "fake.png").json()["reason"]
    assert post(client, media / "fake.png").json()["verdict"] == "likely_fake"


def test_hanging_up_cancels_an_upload_or_a_scan(client):
    with half_sent(client):
        until(lambda: client.jobs.unfinished)
    until(lambda: is_clean(client))
    process, whole = freeze(client), PART + b"abc\r\n--b--\r\n"
    with half_sent(client, whole, len(whole)):
        until(client.jobs._idle.empty)
    until(lambda: is_clean(client) and process.poll() is not None)


def test_a_stalled_upload_loses_its_place(client, monkeypatch):
    monkeypatch.setattr(client.jobs, "settings", Settings(patience=0.1))
    with half_sent(client) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"
    assert is_clean(client)


def test_the_size_limit_is_exact_and_needs_no_stated_length(client):
    assert client.post("/v1/scan", files={"file": ("a", bytes(300_000))}).status_code == 200
    assert client.post("/v1/scan", files={"file": ("a", bytes(300_001))}).status_code == 413
    for start in (PART, PART.replace(b'"file"', b'"other"')):
        assert client.post("/v1/scan", content=iter([start, bytes(400_000)]), headers=FORM).status_code == 413
    with half_sent(client, b"", 10**9) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"
    assert is_clean(client)


@pytest.mark.parametrize(
    "request_",
    [
        {},
        {"json": {}},
        {"files": {"other": ("a", b"a")}},
        {"files": {"file": (None, b"photo.jpg")}},
        {"files": [("file", ("a", b"a")), ("file", ("b", b"b"))]},
        {"content": PART + b"cut off", "headers": FORM},
    ],
)
def test_a_wrong_body_is_told_how(client, request_):
    answer = client.post("/v1/scan", **request_)
    assert answer.status_code == 400 and "curl -F" in answer.json()["detail"]
    assert is_clean(client)


@settings(max_examples=40)
@given(st.integers(0, len(PART) + 10), st.binary(max_size=8))
def test_no_damage_to_a_form_is_a_server_error(client, at, noise):
    body = PART + b"abc\r\n--b--\r\n"
    assert client.post("/v1/scan", content=body[:at] + noise + body[at + 1 :], headers=FORM).status_code in (
        200,
        400,
    )
    assert is_clean(client)


def test_clients_at_once_get_their_own_answers(client, media):
    expected = {"real.png": "likely_real", "fake.png": "likely_fake", "broken.jpg": "error"}
    with ThreadPoolExecutor(3) as pool:
        answers = list(pool.map(lambda name: post(client, media / name).json(), [*expected] * 4))
    assert [(answer["path"], answer["verdict"]) for answer in answers] == [*expected.items()] * 4


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example"},
        {"Host": "other.example@localhost"},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_foreign_hosts_and_pages_are_refused(client, media, headers):
    assert post(client, media / "real.png", headers=headers).status_code == 403
    assert client.get("/health", headers=headers).status_code == 403


def test_a_link_from_another_site_opens_the_page(client):
    page = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate"})
    assert page.status_code == 200 and "frame-ancestors 'none'" in page.headers["content-security-policy"]


def test_the_token_is_checked_before_the_body(locked, media):
    with half_sent(locked) as connection:
        assert connection.recv(12) == b"HTTP/1.1 401"
    assert locked.get("/v1/jobs/a", headers={"Authorization": b"Bearer \xe9"}).status_code == 401
    headers = {
        "Authorization": "Bearer open-sesame",
        "Host": "checks.example",
        "Origin": "https://checks.example",
    }
    assert post(locked, media / "real.png", headers=headers).status_code == 200
    assert locked.get("/health").status_code == 200
    assert "open-sesame" not in locked.get("/").text


@pytest.mark.parametrize(
    "options", [{"host": "0.0.0.0"}, {"host": ""}, {"host": "::"}, {"names": ("a.example",)}]
)
def test_reaching_further_needs_a_token(options):
    with pytest.raises(SettingError, match="FACETELL_TOKEN"):
        Settings(**options, token="")


def test_a_public_server_answers_to_addresses_and_not_to_strange_names():
    guard = Guard(None, Settings(host="0.0.0.0", token="t"))
    assert guard._is_own("192.0.2.1:8000") and guard._is_own("[2001:db8::1]")
    assert not guard._is_own("other.example")


def test_the_api_is_described_without_outside_help(client):
    schema, page = client.get("/openapi.json").json(), client.get("/docs").text
    assert "multipart/form-data" in json.dumps(schema["paths"]["/v1/scan"])
    assert all(path in page for path in schema["paths"]) and "://" not in page


def test_without_the_extra_the_command_names_it():
    code = "import sys; sys.modules['fastapi'] = None; from facetell.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "serve"], capture_output=True, text=True)
    assert done.returncode == 2 and ".[serve]" in done.stderr
