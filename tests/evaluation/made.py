"""A model that calls bright faces fake, and faces of any brightness."""

import hashlib
from functools import cache

import av
import numpy as np
import onnx
from onnx import TensorProto, helper
from PIL import Image
from skimage.data import astronaut

from facetell.features.pixels import FacePixels
from facetell.media import Sampling
from facetell.models import Calibration, Card, Thresholds, Training
from facetell.models.model import digest_keys

REAL, FAKE = 0.55, 1.0
HOSTILE = "=<script>[red]\x1b"


@cache
def _portrait():
    return np.asarray(Image.fromarray(astronaut()[20:220, 125:325]).resize((128, 128)))


def face(gain, shift=0):
    return (np.roll(_portrait(), shift, 1) * gain).astype(np.uint8)


def photo(path, rgb):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(rgb).save(path)
    return path


def video(path, frames, rate=10):
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", rate)
        stream.height, stream.width = frames[0].shape[:2]
        stream.pix_fmt = "bgr0"
        for rgb in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb)))
        container.mux(stream.encode(None))
    return path


def model(folder, trained=(), calibrated=(), scale=1.0, **training):
    folder.mkdir()
    nodes = [
        helper.make_node("Cast", ["pixels"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Flatten", ["floats"], ["flat"]),
        helper.make_node("ReduceMean", ["flat"], ["logits"], axes=[1]),
    ]
    pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, ["n", 32, 32, 3])
    logits = helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["n", 1])
    graph = helper.make_graph(nodes, "brightness", [pixels], [logits])
    network = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(network, folder / "network.onnx")
    card = Card(
        recipe="brightness",
        version="0",
        reading=FacePixels(size=32, sampling=Sampling(min_frames=4)),
        calibration=Calibration(scale=[0.1 * scale], offset=[-12 * scale]),
        thresholds=Thresholds(real=0.2, fake=0.8),
        training=Training(**training),
    )
    (folder / "model.json").write_text(card.model_dump_json())
    train, val = (
        digest_keys(hashlib.sha256(path.read_bytes()).hexdigest() for path in paths)
        for paths in (trained, calibrated)
    )
    np.savez(folder / "seen.npz", train=train, val=val)
    return folder
