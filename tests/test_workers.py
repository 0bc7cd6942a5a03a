import os
import time

import pytest

from facetell.errors import WorkerError
from facetell.workers import Worker, heartbeat, in_workers


def double(number):
    if number == 3:
        os._exit(1)
    print("A library may print.")
    return 2 * number


def slow(beating):
    for step in range(8):
        time.sleep(0.3)
        if beating:
            heartbeat(step / 8)
    return "done"


def test_a_crash_costs_only_its_item():
    assert list(in_workers(double, range(6), lost=lambda item, _: -item)) == [0, 2, 4, -3, 8, 10]


def test_an_unforeseen_error_costs_only_its_item():
    first, second = in_workers(int, ["x", "1"], lost=lambda _, error: str(error))
    assert "ValueError" in first
    assert second == 1


def test_an_error_reaches_the_caller():
    with pytest.raises(ValueError, match="invalid literal"):
        list(in_workers(int, ["1", "x"]))


def test_silence_is_a_hang_and_heartbeats_are_not():
    worker = Worker(patience=2)
    try:
        heard = []
        assert worker.call(slow, True, heard.append) == "done"
        assert heard == sorted(heard) != []
        with pytest.raises(WorkerError, match="stalled"):
            worker.call(time.sleep, 60)
        assert worker.call(abs, -1) == 1
    finally:
        worker.kill()
