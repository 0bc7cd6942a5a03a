"""Histograms of oriented gradients (Dalal and Triggs, 2005), with the values that scikit-image gives."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facetell.faces.face import Floats
from facetell.media import Pixels

ORIENTATIONS, CELL, BLOCK = 9, 8, 2


def hog(rgb: Pixels) -> Floats:
    """The flat vector of L2-Hys blocks. At each pixel, the colour with the steepest gradient counts."""
    values = rgb.astype(np.float64)
    down, across = np.zeros((2, *values.shape))
    down[1:-1], across[:, 1:-1] = values[2:] - values[:-2], values[:, 2:] - values[:, :-2]
    rows, columns = rgb.shape[0] // CELL, rgb.shape[1] // CELL
    y, x = np.ogrid[: rows * CELL, : columns * CELL]
    steepest = (down**2 + across**2).argmax(2)[y, x]
    down, across = down[y, x, steepest], across[y, x, steepest]
    direction = (np.degrees(np.arctan2(down, across)) % 180 * ORIENTATIONS / 180).astype(int)
    bins = (y // CELL * columns + x // CELL) * ORIENTATIONS + direction
    cells = np.bincount(bins.ravel(), np.hypot(down, across).ravel(), rows * columns * ORIENTATIONS) / CELL**2
    windows = sliding_window_view(cells.reshape(rows, columns, -1), (BLOCK, BLOCK, ORIENTATIONS))
    blocks = windows.reshape(-1, BLOCK**2 * ORIENTATIONS)
    for ceiling in (0.2, 1):
        blocks = np.minimum(blocks / np.sqrt((blocks**2).sum(1, keepdims=True) + 1e-10), ceiling)
    return blocks.ravel().astype(np.float32)
