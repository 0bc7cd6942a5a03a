import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import facetell
from facetell.errors import SettingError
from facetell.reports.journal import read_results

# A network of its own, with nothing but loopback in it.
ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


def test_each_file_has_one_result_when_a_node_is_killed(astronaut, tmp_path, monkeypatch):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"], check=False).returncode:
        pytest.skip("needs a Linux network namespace")
    for number in range(48):
        (folder := tmp_path / "photos" / ("real", "fake")[number % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(astronaut[number : 240 + number, 100:340]).save(folder / f"{number}.jpg")
    (tmp_path / "photos/real/empty.jpg").touch()
    # Without this file, Ray asks cloud metadata services where it runs, even with its statistics off.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    quiet = {"HOME": str(tmp_path), "RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    monkeypatch.chdir(tmp_path)
    command = [*ISOLATED, sys.executable, Path(__file__).with_name("two_nodes.py")]
    done = subprocess.run(
        command, env=os.environ | quiet, capture_output=True, text=True, timeout=400, check=False
    )
    assert done.returncode == 0, done.stderr
    assert list(read_results(Path("ray.jsonl"))) == list(facetell.scan_many("photos"))
    assert ["photos", "48", "0", "0", "1"] in [line.split()[:5] for line in done.stdout.splitlines()]


def test_no_cluster_is_started_unasked(examples):
    with pytest.raises(SettingError, match="running cluster"):
        list(facetell.scan_many(examples, ray="local"))
