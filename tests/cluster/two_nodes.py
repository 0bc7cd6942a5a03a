"""Scan and prepare on two local Ray nodes, and kill one of them midway. Run in the folder that holds `photos`."""

import subprocess
import sys

import psutil
from ray.cluster_utils import Cluster

FACETELL = [sys.executable, "-m", "facetell"]
NODE = {"num_cpus": 1, "object_store_memory": 10**8, "node_ip_address": "127.0.0.1"}

cluster = Cluster(initialize_head=True, head_node_args=NODE | {"include_dashboard": False})
try:
    second = cluster.add_node(**NODE)
    raylet = psutil.Process(second.all_processes["raylet"][0].process.pid)
    scan = [*FACETELL, "scan", "photos", "--json", "--out", "ray.jsonl", "--ray", cluster.address]
    with subprocess.Popen(scan, stdout=subprocess.PIPE) as process:
        while not (
            busy := [
                p for p in raylet.children(recursive=True) if "facetell.workers" in " ".join(p.cmdline())
            ]
        ):
            assert process.stdout.readline(), "the second node never got a file"
        busy[0].parent().kill()
        cluster.remove_node(second, allow_graceful=False)
        process.communicate()
    assert process.returncode == 1, process.returncode  # One file is empty.
    subprocess.run([*FACETELL, "prepare", "photos", "--ray", cluster.address], check=True)
finally:
    cluster.shutdown()
