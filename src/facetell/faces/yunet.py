"""YuNet (Wu, Peng and Yu, 2023), the network of libfacedetection, through OpenCV."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from facetell.errors import SettingError
from facetell.faces.crops import resize
from facetell.faces.face import Face, overlaps
from facetell.media import Pixels

REPOSITORY, FILE = "opencv/face_detection_yunet", "face_detection_yunet_2023mar.onnx"

_SMALLEST = 20  # The side to which the smallest face of interest is reduced.
_OVERVIEW = 320  # YuNet loses faces much larger than this, so a large frame is also searched at this size.
_FOLLOWED = 80  # The side to which a known face is brought.


def download() -> Path:
    """YuNet's file in the Hugging Face cache. The hub is asked only if the file is not there yet."""
    remedy = f"Get {FILE} from {REPOSITORY} on Hugging Face, and give its path as the finder."
    try:
        from huggingface_hub import hf_hub_download
    except ImportError:
        raise SettingError(f"Downloading YuNet needs the huggingface-hub package. {remedy}") from None
    with suppress(FileNotFoundError):
        return Path(hf_hub_download(REPOSITORY, FILE, local_files_only=True))
    try:
        return Path(hf_hub_download(REPOSITORY, FILE))
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        raise SettingError(f"YuNet could not be downloaded ({type(error).__name__}). {remedy}") from error


def _distinct(faces: list[Face]) -> list[Face]:
    """Of faces that lie on one another the surest, largest first."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.confidence):
        if not kept or overlaps(face.box[None], np.stack([k.box for k in kept]), of_smaller=True).max() < 0.6:
            kept.append(face)
    return sorted(kept, key=lambda face: -face.side)


class Yunet:
    def __init__(self, path: Path, min_confidence: float) -> None:
        self._lock = threading.Lock()  # OpenCV's detector keeps the size of its input.
        try:
            weights, no_config = np.fromfile(path, np.uint8), np.empty(0, np.uint8)
            self._detector = cv2.FaceDetectorYN.create("onnx", weights, no_config, (32, 32), min_confidence)
            self._detect(np.zeros((32, 32, 3), np.uint8), 1)
        except (OSError, cv2.error) as error:
            raise SettingError(f"{path} is missing, or is not YuNet's {FILE}.") from error

    def _detect(self, rgb: Pixels, reduction: float, corner: Sequence[int] = (0, 0)) -> list[Face]:
        width, height = (max(round(length / reduction), 1) for length in rgb.shape[1::-1])
        with self._lock:
            self._detector.setInputSize((width, height))
            _, rows = self._detector.detect(cv2.cvtColor(resize(rgb, width, height), cv2.COLOR_RGB2BGR))
        faces = []
        for row in [] if rows is None else np.asarray(rows, np.float32):
            points = row[:14].reshape(7, 2)  # The box's corner and size, then the landmarks.
            points[1] += points[0]
            points = (points * np.divide(rgb.shape[1::-1], (width, height)) + corner).astype(np.float32)
            faces.append(Face(points[:2].ravel(), points[2:], float(row[14])))
        return faces

    def find(self, rgb: Pixels, smallest: float) -> list[Face]:
        fine, coarse = max(smallest / _SMALLEST, 1), max(rgb.shape) / _OVERVIEW
        reductions = [fine, coarse] if coarse > 1.3 * fine else [fine]
        return _distinct([face for reduction in reductions for face in self._detect(rgb, reduction)])

    def follow(self, rgb: Pixels, faces: Sequence[Face]) -> list[Face]:
        found = []
        for face in faces:
            left, top, right, bottom = np.maximum(face.box + np.array([-1, -1, 1, 1]) * face.side / 2, 0)
            around = rgb[int(top) : int(bottom), int(left) : int(right)]
            near = self._detect(around, face.side / _FOLLOWED, (int(left), int(top))) if around.size else []
            found += [new for new in near if overlaps(face.box[None], new.box[None]).item() > 0.3]
        return _distinct(found)
