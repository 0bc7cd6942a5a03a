import os
import socket
import wave

import numpy as np
import pytest

from facetell.errors import MediaError
from facetell.media import Sampling, find_media, open_media
from tests.forms import PHOTOS, write_video


def read(path):
    with open_media(path) as media:
        return media, [frame.time for frame in media.frames(Sampling())]


def noisy(count):
    return np.random.default_rng(0).integers(0, 255, (count, 64, 64, 3), np.uint8)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.jpg", b"", "empty"),
        ("page.mp4", b"<html>404</html>" * 50, "not a photo or video"),
        ("notes.txt", b"Plain text, which FFmpeg could draw as a picture.\n" * 99, "not a photo or video"),
        ("start.jpg", b"\xff\xd8\xff\xe0\x00\x10JFIF", "damaged"),
    ],
)
def test_bad_file_names_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(MediaError, match=cause):
        read(tmp_path / name)


def test_what_is_no_file_names_its_cause(tmp_path):
    os.mkfifo(tmp_path / "pipe.mp4")
    for name, cause in {"pipe.mp4": "not a regular file", "gone.mp4": "No such file", ".": "folder"}.items():
        with pytest.raises(MediaError, match=cause):
            read(tmp_path / name)


@pytest.mark.parametrize("form", ["jpeg", "png", "webp", "avif", "heic", "tiff", "bmp", "gif"])
def test_cut_off_photo_is_an_error(form, astronaut, tmp_path):
    PHOTOS[form](astronaut[:200, :200], path := tmp_path / "photo")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MediaError, match=r"damaged|cut off"):
        read(path)


def test_sound_alone_is_an_error(tmp_path):
    with wave.open(str(tmp_path / "voice.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))
    with pytest.raises(MediaError, match="no picture"):
        read(tmp_path / "voice.wav")


@pytest.mark.parametrize(
    "options",
    [
        {"muxing": {"movflags": "faststart"}},
        {"container": "matroska"},
        {"container": "avi", "codec": "mpeg4"},
    ],
    ids=["mp4", "mkv", "avi"],
)
def test_video_that_breaks_off_gives_what_decoded_and_says_so(options, tmp_path):
    path = write_video(tmp_path / "clip", noisy(100), **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    media, times = read(path)
    assert "breaks off" in media.warning
    assert 3 < times[-1] < 6


def test_video_without_its_index_is_an_error(tmp_path):
    path = write_video(tmp_path / "clip.mp4", noisy(20))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(MediaError, match="cut off"):
        read(path)


def test_playlists_are_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "clip.ts", noisy(10), "mpegts")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/clip.ts"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        lists = {
            "a.m3u8": hls.format("clip.ts"),
            "b.m3u8": hls.format(url),
            "c.mp4": "ffconcat version 1.0\nfile clip.ts\n",
        }
        for name, text in lists.items():
            (tmp_path / name).write_text(text)
            with pytest.raises(MediaError, match="playlist"):
                read(tmp_path / name)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_folders_are_searched_at_every_depth(astronaut, tmp_path):
    (tmp_path / "a/b").mkdir(parents=True)
    for name in ("a/b/ÉTÉ.JPG", "a/download", "z.png"):
        PHOTOS["jpeg"](astronaut[:32, :32], tmp_path / name)
    for name in (".DS_Store", "labels.csv", "a/._ÉTÉ.JPG", "a/broken.mov"):
        (tmp_path / name).write_text("path,label\n")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    found = [os.path.relpath(path, tmp_path) for path in find_media(tmp_path)]
    assert found == ["a/b/ÉTÉ.JPG", "a/broken.mov", "a/download", "z.png"]
