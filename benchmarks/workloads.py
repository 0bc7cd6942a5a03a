"""The files that `speed.py` times, made from the test split of the corpus, so that none was tuned on."""

import random
import shutil
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from facetell.datasets import Entry, Manifest
from facetell.media import Sampling, open_media

RATE = 30


def encode(path: Path, frames: Iterable[np.ndarray], size: tuple[int, int]) -> None:
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast"}, width=size[0], height=size[1])
        for rgb in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(cv2.resize(rgb, size))))
        container.mux(stream.encode())


def first_frames(path: str, seconds: float) -> Iterable[np.ndarray]:
    with open_media(path) as media:
        yield from (frame.rgb for frame in islice(media.frames(Sampling(interval=0)), round(seconds * RATE)))


class Workloads:
    def __init__(self, data: Manifest, work: Path) -> None:
        self.data, self.work = data, work
        self.makers: dict[str, Callable[[Path], None]] = {
            "photos, 256 px": partial(self.copied, {"140k": 150, "openforensics": 150}),
            "crowds, 1024 px": partial(self.copied, {"widerface": 40}),
            "crowds, 12 megapixels": self.enlarged,
            "short videos, 480p to 1080p": partial(
                self.copied, {"ffpp": 6, "uadfv": 2, "sdfvd": 2, "dfdc": 2}
            ),
            "480p, 5 s": partial(self.clip, (854, 480), 5),
            "4K, 5 s": partial(self.clip, (3840, 2160), 5),
            "crowd, 1080p, 10 s": self.crowd,
            "1080p, 6 minutes": partial(self.looped, 360),
            "1080p, an hour": partial(self.looped, 3600),
        }

    def folder(self, name: str, make: Callable[[Path], None] | None = None) -> Path:
        """A workload's folder, which is filled once."""
        folder = self.work / "".join(filter(str.isalnum, name))
        if not folder.exists():
            shutil.rmtree(unfinished := folder.with_suffix(".part"), ignore_errors=True)
            unfinished.mkdir(parents=True)
            (make or self.makers[name])(unfinished)
            unfinished.rename(folder)
        return folder

    def pick(self, dataset: str, count: int, split: str = "test", label: str = "") -> list[Entry]:
        entries = [
            e for e in self.data.entries if (e.dataset, e.split) == (dataset, split) and label in e.label
        ]
        return random.Random(0).sample(entries, count)

    def landscape(self) -> str:
        """A 1080p video of one person."""
        for entry in self.pick("dfdc", 3):
            with open_media(entry.path) as media:
                if media.width == 1920:
                    return entry.path
        raise SystemExit("The data has no 1080p video from DFDC.")

    def copied(self, counts: dict[str, int], folder: Path) -> None:
        chosen = (entry for dataset, count in counts.items() for entry in self.pick(dataset, count))
        for number, entry in enumerate(chosen):
            shutil.copyfile(entry.path, folder / f"{number}{Path(entry.path).suffix}")

    def enlarged(self, folder: Path) -> None:
        for number, entry in enumerate(self.pick("widerface", 12)):
            picture = Image.open(entry.path)
            factor = (12e6 / picture.width / picture.height) ** 0.5
            picture.resize([round(side * factor) for side in picture.size]).save(
                folder / f"{number}.jpg", quality=92
            )

    def clip(self, size: tuple[int, int], seconds: int, folder: Path) -> None:
        encode(folder / "0.mp4", first_frames(self.landscape(), seconds), size)

    def crowd(self, folder: Path) -> None:
        """Nine videos at once."""
        videos = [first_frames(entry.path, 10) for entry in self.pick("ffpp", 9)]
        tiles = (
            np.stack([cv2.resize(rgb, (640, 360)) for rgb in frames]) for frames in zip(*videos, strict=False)
        )
        walls = (np.hstack(np.hstack(nine.reshape(3, 3, 360, 640, 3))) for nine in tiles)
        encode(folder / "0.mp4", walls, (1920, 1080))

    def looped(self, seconds: int, folder: Path) -> None:
        with av.open(self.landscape()) as source, av.open(folder / "0.mp4", "w") as container:
            video = source.streams.video[0]
            stream = container.add_stream_from_template(video)
            packets = [(p, p.pts, p.dts) for p in source.demux(video) if p.size]
            for lap in range(round(seconds / (video.duration * video.time_base))):
                for original, pts, dts in packets:
                    packet = av.Packet(bytes(original))
                    packet.pts, packet.dts = pts + lap * video.duration, dts + lap * video.duration
                    packet.duration, packet.is_keyframe = original.duration, original.is_keyframe
                    packet.time_base, packet.stream = video.time_base, stream
                    container.mux(packet)

    def archive(self, count: int) -> Path:
        """Very many photos. One in 200 shows a face, and the rest are thumbnails, so that it scans in minutes."""

        def make(folder: Path) -> None:
            faces = self.pick("140k", count // 200)
            Image.open(faces[0].path).crop((0, 0, 32, 32)).save(corner := folder / "corner.jpg")
            for number in range(count):
                (place := folder / str(number // 1000)).mkdir(exist_ok=True)
                shutil.copyfile(
                    corner if number % 200 else faces[number // 200].path, place / f"{number}.jpg"
                )
            corner.unlink()

        return self.folder(f"archive {count}", make)

    def labelled(self, dataset: str, counts: dict[str, int]) -> Path:
        """A manifest with so many real files of each split, and as many fakes."""
        chosen = (
            entry
            for split, count in counts.items()
            for label in ("real", "fake")
            for entry in self.pick(dataset, count, split, label)
        )
        path = self.work / f"{dataset}-{sum(counts.values())}.csv"
        replace(self.data, entries=tuple(chosen), notes=()).save(path)
        return path
