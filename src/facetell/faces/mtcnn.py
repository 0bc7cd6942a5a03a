"""MTCNN (Zhang, Zhang, Li and Qiao, 2016): three small networks that propose, sift and place faces."""

import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from facetell.faces.face import Face, Floats, overlaps
from facetell.media import Pixels
from facetell.runtime import Session, open_session

_CELL = 12  # The side of the first network's window.
_BORDER = 2  # Added around each pyramid level, so that a face may spill over the edge of the frame.
_SHRINK = 0.709
_PROPOSED, _SIFTED = 0.6, 0.7
_BATCH = 128
_STRIP = 60_000  # Pixels that the first network takes at once. More would not fit the processor's cache.
_GREY = (64, 64, 64)


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


class _Pyramid:
    """A frame and its halvings, from which windows of any size are cut without aliasing."""

    def __init__(self, rgb: Pixels) -> None:
        # MTCNN misses dark faces, so a frame with no bright part is brightened for it.
        stride = max(1, min(rgb.shape[:2]) // 32)
        brightest = int(rgb[::stride, ::stride].max())
        self._levels = [
            cv2.convertScaleAbs(rgb, alpha=min(200 / (brightest + 1), 6)) if brightest < 160 else rgb
        ]

    def _level(self, reduction: float) -> tuple[Pixels, int]:
        depth = max(0, int(math.log2(reduction)))
        while len(self._levels) <= depth and min(self._levels[-1].shape[:2]) >= 2:
            last = self._levels[-1]
            height, width = last.shape[0] // 2, last.shape[1] // 2
            self._levels.append(cv2.resize(last[: 2 * height, : 2 * width], (width, height)))
        depth = min(depth, len(self._levels) - 1)
        return np.asarray(self._levels[depth], np.uint8), 2**depth

    def reduced(self, reduction: float) -> Pixels:
        level, factor = self._level(reduction)
        small = cv2.resize(level, None, fx=factor / reduction, fy=factor / reduction)
        edge = _BORDER
        return np.asarray(
            cv2.copyMakeBorder(small, edge, edge, edge, edge, cv2.BORDER_CONSTANT, value=_GREY), np.uint8
        )

    def windows(self, squares: Floats, size: int) -> Pixels:
        out = np.empty((len(squares), size, size, 3), np.uint8)
        for window, (left, top, right, _) in zip(out, squares.tolist(), strict=True):
            level, factor = self._level((right - left) / size)
            step = (right - left) / size / factor
            shift = (step - 1) / 2
            matrix = np.array([[step, 0, left / factor + shift], [0, step, top / factor + shift]])
            flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            cv2.warpAffine(level, matrix, (size, size), window, flags, cv2.BORDER_CONSTANT, _GREY)
        return out


def _squares(boxes: Floats) -> Floats:
    centres = (boxes[:, :2] + boxes[:, 2:4]) / 2
    half = np.maximum((boxes[:, 2:4] - boxes[:, :2]).max(1, keepdims=True), 2) / 2
    return np.hstack([centres - half, centres + half])


def _suppress(rows: Floats, limit: float) -> Floats:
    """Of rows of a box and a logit, those that no surer one overlaps by more than `limit`."""
    sized = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]]).tolist()
    return rows.take(np.asarray(cv2.dnn.NMSBoxes(sized, rows[:, 4].tolist(), 0, limit), int), axis=0)


def _distinct(rows: Floats) -> Floats:
    """Drop each box that lies mostly inside, or around, a surer one."""
    rows = rows[np.argsort(-rows[:, 4], kind="stable")]
    keep = np.ones(len(rows), bool)
    for index in range(len(rows)):
        if keep[index]:
            keep[index + 1 :] &= (
                overlaps(rows[index : index + 1], rows[index + 1 :], of_smaller=True)[0] <= 0.7
            )
    return rows[keep]


class Mtcnn:
    def __init__(self, min_confidence: float) -> None:
        self._least = _logit(min_confidence)
        folder = Path(__file__).with_name("weights")
        self._pnet, self._rnet, self._onet = (open_session(folder / f"{stage}net.onnx") for stage in "pro")

    def find(self, rgb: Pixels, smallest: float) -> list[Face]:
        pyramid = _Pyramid(rgb)
        rows = self._propose(pyramid, min(rgb.shape[:2]), smallest)
        rows = _suppress(self._refine(self._rnet, 24, pyramid, rows, _logit(_SIFTED)), 0.5)
        rows = _distinct(self._refine(self._onet, 48, pyramid, rows, min(self._least, _logit(_SIFTED))))
        return self._place(pyramid, rows)

    def follow(self, rgb: Pixels, faces: Sequence[Face]) -> list[Face]:
        return self._place(_Pyramid(rgb), np.array([face.box for face in faces], np.float32).reshape(-1, 4))

    def _place(self, pyramid: _Pyramid, rows: Floats) -> list[Face]:
        """A last look, centred on each face, so that its box hardly depends on how it was come upon."""
        rows = _distinct(self._refine(self._onet, 48, pyramid, rows, self._least))
        faces = [Face(row[:4], row[5:].reshape(2, 5).T, 1 / (1 + math.exp(-row[4]))) for row in rows]
        return sorted(faces, key=lambda face: -face.side)

    def _cells(self, level: Pixels) -> Floats:
        """What the first network says of each window, two pixels apart: (offsets and logit, row, column)."""
        step, overlap = 2 * max(_STRIP // level.shape[1] // 2, 32), _CELL - 2
        strips = (level[None, top : top + step + overlap] for top in range(0, len(level) - overlap, step))
        return np.concatenate([self._pnet.run(None, {"pixels": strip})[0][0] for strip in strips], axis=1)

    def _propose(self, pyramid: _Pyramid, shorter: int, smallest: float) -> Floats:
        found = [np.empty((0, 5), np.float32)]
        reduction = smallest / _CELL
        while shorter / reduction >= _CELL - 2 * _BORDER:
            output = self._cells(pyramid.reduced(reduction))
            ys, xs = np.nonzero(output[4] > _logit(_PROPOSED))
            cells = output[:, ys, xs].T
            corners = np.stack([xs, ys, xs, ys], 1) * 2 + [0, 0, _CELL, _CELL] - _BORDER
            cells[:, :4] = (corners + cells[:, :4] * _CELL) * reduction
            found.append(_suppress(cells, 0.5))
            reduction /= _SHRINK
        return _suppress(np.concatenate(found), 0.7)

    @staticmethod
    def _refine(network: Session, size: int, pyramid: _Pyramid, rows: Floats, least: float) -> Floats:
        """Rows of a box, a logit and, from the last network, five x and five y, where the logit passes."""
        if not len(rows):
            return np.empty((0, 5), np.float32)
        squares = _squares(rows)
        batches = (pyramid.windows(squares[at : at + _BATCH], size) for at in range(0, len(squares), _BATCH))
        output = np.concatenate([network.run(None, {"pixels": batch})[0] for batch in batches])
        sides = squares[:, 2:3] - squares[:, :1]
        columns = [squares + output[:, :4] * sides, output[:, -1:]]
        if output.shape[1] > 5:
            columns.append(np.repeat(squares[:, :2], 5, axis=1) + output[:, 4:14] * sides)
        refined: Floats = np.hstack(columns)[output[:, -1] > least]
        return refined
