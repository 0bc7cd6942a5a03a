"""What happens to honest pictures too. Training applies it to both classes, and evaluation measures its cost."""

from fractions import Fraction

import av
import cv2
import numpy as np
from numpy.typing import ArrayLike

from facetell.faces import resize
from facetell.faces.face import Floats
from facetell.media import Pixels


def to_pixels(values: ArrayLike) -> Pixels:
    return np.asarray(np.clip(np.add(values, np.float32(0.5)), 0, 255), np.uint8)


def jpeg(rgb: Pixels, quality: int) -> Pixels:
    _, encoded = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB), np.uint8)


def h264(rgb: Pixels, crf: int) -> Pixels:
    """One picture, through H.264 as a key frame."""
    height, width = rgb.shape[:2]
    even = np.pad(rgb, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
    encoder, decoder = av.CodecContext.create("libx264", "w"), av.CodecContext.create("h264", "r")
    assert isinstance(encoder, av.VideoCodecContext)
    encoder.height, encoder.width = even.shape[:2]
    encoder.pix_fmt, encoder.time_base = "yuv420p", Fraction(1, 25)
    encoder.options = {"crf": str(crf), "preset": "veryfast", "tune": "zerolatency"}
    encoder.thread_count = decoder.thread_count = 1
    picture = av.VideoFrame.from_ndarray(even).reformat(format="yuv420p", threads=1)
    packets = [*encoder.encode(picture), *encoder.encode(None), None]
    (frame,) = (frame for packet in packets for frame in decoder.decode(packet))
    return np.ascontiguousarray(frame.to_ndarray(format="rgb24", threads=1)[:height, :width], np.uint8)


def rescale(rgb: Pixels, factor: float) -> Pixels:
    return resize(rgb, max(1, round(rgb.shape[1] * factor)), max(1, round(rgb.shape[0] * factor)))


def blur(rgb: Pixels, sigma: float) -> Pixels:
    return np.asarray(cv2.GaussianBlur(rgb, (0, 0), sigma), np.uint8)


def sharpen(rgb: Pixels, amount: float, sigma: float) -> Pixels:
    return np.asarray(cv2.addWeighted(rgb, 1 + amount, blur(rgb, sigma), -amount, 0), np.uint8)


def smooth(rgb: Pixels, strength: float) -> Pixels:
    """Flatten skin and keep edges, as beauty filters and denoisers do."""
    return np.asarray(cv2.bilateralFilter(rgb, 7, strength, 3), np.uint8)


def noise(rgb: Pixels, sigma: float, rng: np.random.Generator) -> Pixels:
    return to_pixels(rgb + sigma * rng.standard_normal(rgb.shape, np.float32))


def salt_and_pepper(rgb: Pixels, share: float, rng: np.random.Generator) -> Pixels:
    draw = rng.random((*rgb.shape[:2], 1), np.float32)
    return np.where(draw < share, np.uint8(255) * (draw < share / 2), rgb)


def brightness(rgb: Pixels, factor: float) -> Pixels:
    return to_pixels(rgb * np.float32(factor))


def contrast(rgb: Pixels, factor: float) -> Pixels:
    mean = np.float32(rgb.mean())
    return to_pixels((rgb - mean) * np.float32(factor) + mean)


def rotate(rgb: Pixels, degrees: float, zoom: float = 1.0) -> Pixels:
    height, width = rgb.shape[:2]
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, zoom)
    turned = cv2.warpAffine(
        rgb, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )
    return np.asarray(turned, np.uint8)


def on_face(landmarks: Floats, points: ArrayLike) -> Floats:
    """Place points given in a face's own units: the eyes at (-0.5, 0) and (0.5, 0), the mouth at (0, 1)."""
    eyes = landmarks[:2].mean(0)
    across, down = landmarks[1] - landmarks[0], landmarks[3:].mean(0) - eyes
    # The eyes of a turned face come together, but the face stays wide.
    across = across * max(1, 0.7 * np.linalg.norm(down) / max(np.linalg.norm(across), 1))
    return np.asarray(eyes + np.asarray(points) @ np.stack([across, down]), np.float32)


def face_mask(rgb: Pixels, landmarks: Floats, colour: tuple[int, int, int] = (150, 195, 225)) -> Pixels:
    """Draw a surgical mask over the nose and mouth."""
    outline = [(0, 0.25), (1.05, 0.42), (0.95, 1.1), (0.5, 1.6), (-0.5, 1.6), (-0.95, 1.1), (-1.05, 0.42)]
    folds = [[(-0.8, level), (0, level + 0.07), (0.8, level)] for level in (0.65, 0.9, 1.15)]
    masked = rgb.copy()
    cv2.fillPoly(masked, [on_face(landmarks, outline).astype(np.int32)], colour, cv2.LINE_AA)
    lines = list(on_face(landmarks, folds).astype(np.int32))
    cv2.polylines(masked, lines, False, [0.85 * level for level in colour], 1, cv2.LINE_AA)
    return masked
