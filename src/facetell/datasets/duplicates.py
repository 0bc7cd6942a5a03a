"""Find the files that show the same picture, without comparing every file with every other.

A file's signature is the spectrum of its thumbnail, with fine detail weighted up: aligned faces
share their coarse shape, so only the detail tells two people apart. Signatures are hashed into
buckets by fixed random planes and compared within a bucket. All of it is whole-number arithmetic,
so whether two files match depends on those two alone.
"""

import hashlib
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from facetell.datasets.fingerprints import THUMBNAIL_SIDE, Fingerprint

Indices = NDArray[np.intp]

_FREQUENCIES = 12
_LENGTH = 1000
# Two pictures match if their signatures are this alike, and half of their thumbnails' pixels differ by
# at most this many grey levels. Look-alikes on a plain background reach the first, but not the second.
_MATCHES = ((0.92, 4), (0.95, 6), (0.975, 255))
_LEAST_DETAIL = 200  # below this a picture is all but blank, and its signature is noise
_TABLES = 20
_BITS = 12
_BLOCK = 4096
_PAIRS_AT_ONCE = 1_000_000


def joined(groups: Indices, first: Indices, second: Indices) -> Indices:
    """Merge the groups of each two items. A group goes by the index of its first member."""
    groups = groups.copy()
    while (apart := groups[first] != groups[second]).any():
        first, second = first[apart], second[apart]
        ends = groups[first], groups[second]
        np.minimum.at(groups, np.maximum(*ends), np.minimum(*ends))
        while not np.array_equal(shorter := groups[groups], groups):
            groups = shorter
    return groups


def by_key(keys: Iterable[Hashable]) -> Indices:
    """Group the items whose keys are equal. An item with an empty key stays alone."""
    first: dict[Hashable, int] = {}
    return np.fromiter((first.setdefault(key, i) if key else i for i, key in enumerate(keys)), np.intp)


def union(groups: Indices, *others: Indices) -> Indices:
    """The groups that keep together whatever any of the given groupings does."""
    for other in others:
        groups = joined(groups, np.arange(len(groups)), other)
    return groups


def _signatures(thumbnails: NDArray[np.uint8]) -> NDArray[np.float32]:
    """Rows of one length, or of zeros where there is no picture to speak of."""
    side, waves = THUMBNAIL_SIDE, np.arange(_FREQUENCIES)
    cosines = np.cos(np.pi * np.outer(waves, np.arange(side) + 0.5) / side) * np.sqrt(2 / side)
    cosines[0] /= np.sqrt(2)
    basis = np.kron(cosines, cosines).T * np.hypot(*np.meshgrid(waves, waves)).ravel()
    signatures = np.zeros((len(thumbnails), _FREQUENCIES**2), np.float32)
    for start in range(0, len(thumbnails), _BLOCK):
        spectra = thumbnails[start : start + _BLOCK] @ basis
        detail = np.linalg.norm(spectra, axis=1, keepdims=True)
        scale = _LENGTH / np.where(detail < _LEAST_DETAIL, np.inf, detail)
        signatures[start : start + _BLOCK] = np.rint(spectra * scale)
    return signatures


def _buckets(signatures: NDArray[np.float32], table: int) -> Iterator[Indices]:
    noise = hashlib.shake_128(b"%d" % table).digest(signatures.shape[1] * _BITS)
    planes = (np.frombuffer(noise, np.uint8) % 2).astype(np.float32).reshape(-1, _BITS) * 2 - 1
    sides = signatures @ planes
    codes = (sides > 0) @ (1 << np.arange(_BITS))
    order = np.flatnonzero(sides.any(axis=1))
    order = order[np.argsort(codes[order], kind="stable")]
    return (
        bucket for bucket in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1) if len(bucket) > 1
    )


def _candidates(signatures: NDArray[np.float32], table: int, groups: Indices) -> Iterator[Indices]:
    """Batches of pairs, as two rows, that may match and are not in one group already."""
    found, count = [], 0
    for bucket in _buckets(signatures, table):
        known = groups[bucket]
        if (known == known[0]).all():
            continue
        members, step = signatures[bucket], max(1, _PAIRS_AT_ONCE // len(bucket))
        for start in range(0, len(bucket), step):
            close = members[start : start + step] @ members[start:].T >= _MATCHES[0][0] * _LENGTH**2
            close &= known[start : start + step, None] != known[start:]
            if close.any():
                found.append(bucket[start + np.array(np.triu(close).nonzero())])
                count += found[-1].shape[1]
            if count > _BLOCK:
                yield from np.array_split(np.hstack(found), count // _BLOCK, axis=1)
                found, count = [], 0
    if found:
        yield np.hstack(found)


def _matching(pairs: Indices, signatures: NDArray[np.float32], thumbnails: NDArray[np.uint8]) -> Indices:
    first, second = pairs
    likeness = np.einsum("ij,ij->i", signatures[first], signatures[second]) / _LENGTH**2
    difference = np.median(np.abs(thumbnails[first].astype(np.int16) - thumbnails[second]), axis=1)
    return pairs[:, np.any([(likeness >= least) & (difference <= most) for least, most in _MATCHES], axis=0)]


def copies(marks: Sequence[Fingerprint], sets: Indices, exempt: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """Group copies and near-copies: once within each of `sets`, and once across them all.

    Two files that are both `exempt` count as copies only if their bytes are the same.
    """
    blank = bytes(THUMBNAIL_SIDE**2)
    pixels = b"".join(mark.thumbnail or blank for mark in marks)
    thumbnails = np.frombuffer(pixels, np.uint8).reshape(-1, len(blank))
    signatures = _signatures(thumbnails)
    across = by_key(mark.digest for mark in marks)
    within = by_key(zip(sets.tolist(), across.tolist(), strict=True))
    for table in range(_TABLES):
        for pairs in _candidates(signatures, table, within):
            apart = (within[pairs[0]] != within[pairs[1]]) & ~exempt[pairs].all(axis=0)
            pairs = _matching(pairs[:, apart], signatures, thumbnails)
            across = joined(across, *pairs)
            within = joined(within, *pairs[:, sets[pairs[0]] == sets[pairs[1]]])
    return within, across
