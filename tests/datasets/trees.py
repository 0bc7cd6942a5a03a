"""Small made-up data sets."""

import av
import numpy as np
from PIL import Image


def picture(seed, side=64):
    blotches = np.random.default_rng(seed).integers(0, 256, (10, 10, 3), np.uint8)
    return Image.fromarray(blotches).resize((side, side), Image.Resampling.BICUBIC)


def save(path, image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, **options)
    return path


def save_video(path, image, quality=20):
    """Opens with a black frame, as many videos do."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=4, options={"crf": str(quality)})
        stream.width, stream.height = image.size
        for frame in [Image.new("RGB", image.size)] + [image] * 7:
            container.mux(stream.encode(av.VideoFrame.from_image(frame)))
        container.mux(stream.encode())


def touch(root, *names):
    """Files that differ in content but hold no picture."""
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(name)
    return root


def photos(root, count=12, first=0):
    for i in range(count):
        save(root / "real" / f"r{i}.jpg", picture(first + i))
        save(root / "fake" / f"f{i}.jpg", picture(first + count + i))
    return root


def by_name(manifest, root):
    return {entry.path.removeprefix(f"{root}/"): entry for entry in manifest.entries}


def sides(manifest, root):
    return {name: entry.split for name, entry in by_name(manifest, root).items()}
