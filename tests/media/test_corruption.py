"""Set CORRUPT_COPIES for a longer run."""

import os
import random

import numpy as np

import facetell
from tests.forms import GREYS, PHOTOS, VIDEOS

COPIES = int(os.environ.get("CORRUPT_COPIES", 300))


def damaged(content, rng):
    content = bytearray(content)
    way = rng.random()
    if way < 0.3:
        return content[: rng.randrange(len(content))]
    for _ in range(rng.choice([1, 3, 20])):
        at = rng.randrange(min(len(content), 600) if way < 0.65 else len(content))  # Headers most of all.
        content[at : at + rng.choice([1, 1, 4, 40])] = rng.randbytes(rng.choice([1, 1, 4]))
    return content


def test_every_damaged_copy_ends_in_a_result_or_a_clear_error(astronaut, tmp_path):
    originals = []
    for save in (PHOTOS | GREYS | VIDEOS).values():
        save(np.ascontiguousarray(astronaut[300:364, 100:180]), tmp_path / "original")
        originals.append((tmp_path / "original").read_bytes())
    rng = random.Random(0)
    paths = [tmp_path / str(number) for number in range(COPIES)]
    for number, path in enumerate(paths):
        path.write_bytes(damaged(originals[number % len(originals)], rng))
    results = list(facetell.scan_many(paths))
    assert [result.path for result in results] == list(map(str, paths))
    errors = [result for result in results if result.verdict == "error"]
    assert 0 < len(errors) < COPIES
    assert [result for result in errors if not result.reason or "stalled" in result.reason] == []
