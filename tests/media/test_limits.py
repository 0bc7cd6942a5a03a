"""The command under a cap on memory and processor time, which its workers inherit."""

import json
import os
import resource
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

from tests.forms import write_video

MEMORY, SECONDS = 1_500_000_000, 30

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap on memory.")


def capped_scan(path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))

    command = [sys.executable, "-m", "facetell", "scan", "--json", path]
    environment = os.environ | {"FACETELL_CORES": "2"}
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, preexec_fn=cap, env=environment).stdout)


def black_png(path, width, height):
    """A small file, of one bit a pixel, whose picture is complete."""

    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    rows = chunk(b"IDAT" + zlib.compress(bytes((1 + width // 8) * height), 1))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + rows + chunk(b"IEND"))


def two_frames(path, hours):
    write_video(path, np.zeros((2, 64, 64, 3), np.uint8), "matroska", times=[0, hours * 3_600_000])


PAST = {
    "300 megapixels": lambda path: black_png(path, 20_000, 20_000),
    "8192 x 8192": lambda path: path.write_bytes(b"YUV4MPEG2 W12000 H12000 F25:1 C420\nFRAME\n" + bytes(999)),
    "24 hours": lambda path: two_frames(path, 25),
}


@pytest.mark.parametrize("limit", PAST)
def test_a_file_past_a_limit_is_refused_by_that_limit(limit, tmp_path):
    PAST[limit](tmp_path / "file")
    result = capped_scan(tmp_path / "file")
    assert result["verdict"] == "error"
    assert limit in result["reason"]


@pytest.mark.parametrize("form", ["JPEG", "TIFF"])
def test_a_photo_of_200_megapixels_is_read(form, astronaut, tmp_path):
    picture = Image.new("RGB", (16_320, 12_240), "grey")
    picture.paste(Image.fromarray(astronaut).resize((4096, 4096)))
    picture.save(tmp_path / "photo", form, **({"compression": "packbits"} if form == "TIFF" else {}))
    result = capped_scan(tmp_path / "photo")
    assert result["width"] == 16_320
    assert result["faces"][0]["box"] == pytest.approx([181 * 8, 64 * 8, 85 * 8, 108 * 8], abs=80)


def test_three_hours_of_4k_are_read(astronaut, tmp_path):
    frame = np.zeros((2160, 3840, 3), np.uint8)
    frame[:1024, :1024] = astronaut.repeat(2, 0).repeat(2, 1)
    write_video(tmp_path / "film", [frame] * 4, "matroska", times=[hour * 3_600_000 for hour in range(4)])
    result = capped_scan(tmp_path / "film")
    assert result["duration"] == pytest.approx(3 * 3600, abs=1)
    assert result["faces"][-1]["samples"][-1]["time"] == 3 * 3600
