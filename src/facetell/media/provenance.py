"""What a file says about its own origin: its Content Credentials, and generators' traces in its metadata."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from PIL import ExifTags, Image, PngImagePlugin, UnidentifiedImageError

from facetell.media.credentials import read_credentials
from facetell.media.images import FORMATS
from facetell.media.traces import find_traces, xmp_fields
from facetell.results import Provenance

_MOST_TRACES = 12
_PNG_SIGNATURE = 8
_CHARSET_MARK = 8


def read_provenance(path: str | os.PathLike[str]) -> Provenance:
    """The provenance of a photo or video.

    read_provenance("portrait.png").declares
    """
    try:
        with Path(path).open("rb") as file:
            signed = read_credentials(file)
            fields: list[tuple[str, str]] = []
            # Damaged metadata raises errors of any type. What was read before the damage still counts.
            with suppress(Exception):
                fields.extend(_fields(file))
    except OSError as error:
        return Provenance(credentials="unchecked", problems=(f"cannot read the file: {error.strerror}",))
    traces = sorted(
        dict.fromkeys([*signed.traces, *find_traces(fields)]),
        key=lambda trace: ("generated", "partly_generated", None).index(trace.declares),
    )
    declares = traces[0].declares if traces else None
    return signed.model_copy(update={"declares": declares, "traces": tuple(traces[:_MOST_TRACES])})


def _fields(file: BinaryIO) -> Iterator[tuple[str, str]]:
    try:
        image = Image.open(file, formats=FORMATS)
    except UnidentifiedImageError:
        yield from _texts(_video_tags(file))
        return
    if image.format == "PNG":
        image.info |= _png_chunks(file)
    yield from _texts(image.info)
    exif = Image.Image.getexif(image)  # A PNG's own method would decode the whole picture.
    for tag, value in (dict(exif) | exif.get_ifd(ExifTags.IFD.Exif)).items():
        if tag == ExifTags.Base.UserComment and isinstance(value, bytes):
            # Writers disagree on the byte order of UTF-16. The settings that matter are ASCII in either.
            value = value[_CHARSET_MARK:].replace(b"\0", b"").decode(errors="replace")
        if isinstance(value, str):
            yield ExifTags.TAGS.get(tag, str(tag)), value


def _texts(tags: Mapping[Any, object]) -> Iterator[tuple[str, str]]:
    for name, value in tags.items():
        if name in ("xmp", "comment") and isinstance(value, bytes):
            value = value.decode(errors="replace")
        if isinstance(value, str):
            yield from xmp_fields(value) if str(name).endswith("xmp") else [(str(name), value)]


def _png_chunks(file: BinaryIO) -> Mapping[Any, object]:
    """Text may also follow the pixels, where Pillow finds it only by decoding them."""
    file.seek(_PNG_SIGNATURE)
    stream = PngImagePlugin.PngStream(file)
    with suppress(Exception):
        while (chunk := stream.read())[0] != b"IEND":
            if chunk[0] in (b"tEXt", b"zTXt", b"iTXt", b"eXIf"):
                stream.call(*chunk)
            file.seek(chunk[1] + chunk[2] + 4)
    return stream.im_info


def _video_tags(file: BinaryIO) -> Mapping[str, str]:
    import av

    options = {"protocol_whitelist": "none", "export_xmp": "1", "probesize": "4096"}
    # By descriptor, as for decoding, so that FFmpeg sees no name to guess a format from.
    with open(file.fileno(), "rb", buffering=0, closefd=False) as nameless:
        nameless.seek(0)
        with av.open(nameless, "r", options=options, metadata_errors="replace") as container:
            return dict(container.metadata)
