"""A model whose answers are known, as it calls blue faces fake, and files for it."""

import av
import numpy as np
import onnx
import onnx.parser
from PIL import Image

from facetell.features import FacePixels
from facetell.models import Calibration, Card, Thresholds

METRICS = {
    "val_false_alarms": 0.021,
    "val_caught": 0.75,
    "val_missed": 0.08,
    "val_inconclusive": 0.15,
    "val_real_files": 1200,
    "val_fake_files": 900,
}
HOSTILE = "=1+1 <img src=x onerror=alert(1)> \x1b[31m[bold]'&\"{{7*7}}"


def make_model(folder, heat=True, metrics=METRICS):
    graph = f"""
    <ir_version: 9, opset_import: ["": 17]>
    toy (uint8[N, 160, 160, 3] pixels) => (float[N, 1] logits{", float[N, 1, 10, 10] heat" * heat})
    <float[3, 1] blueness = {{-1, -1, 1}}>
    {{
        values = Cast<to = 1>(pixels)
        mixed = MatMul(values, blueness)
        blue = Relu(mixed)
        planes = Transpose<perm = [0, 3, 1, 2]>(blue)
        heat = AveragePool<kernel_shape = [16, 16], strides = [16, 16]>(planes)
        mean = GlobalAveragePool(heat)
        logits = Flatten(mean)
    }}"""
    folder.mkdir(exist_ok=True)
    onnx.save(onnx.parser.parse_model(graph), folder / "network.onnx")
    card = Card(
        recipe="toy",
        version="0123456789ab",
        reading=FacePixels(),
        calibration=Calibration(scale=(2.0,), offset=(-4.0,)),
        thresholds=Thresholds(real=0.1, fake=0.9),
        metrics=metrics,
    )
    (folder / "model.json").write_text(card.model_dump_json())
    return folder


def portrait(astronaut, fake=False):
    """A fake has a blue patch on the cheek at the picture's lower right."""
    rgb = astronaut[20:220, 110:350].copy()
    if fake:
        rgb[100:120, 130:150] = (0, 0, 255)
    return rgb


def save_photo(path, rgb, **options):
    Image.fromarray(rgb).save(path, **options)
    return path


def save_clip(path, astronaut, codec="libx264", seconds=9, fake=range(3, 6)):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 2, width=240, height=200, pix_fmt="yuv420p")
        for index in range(2 * seconds):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(portrait(astronaut, index // 2 in fake)))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
