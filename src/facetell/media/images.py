"""Photos and animated images, through Pillow."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import BinaryIO

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence, UnidentifiedImageError

from facetell.errors import MediaError
from facetell.media.frames import MAX_PIXELS, Frame, Media, Pixels, Sampling, on_screen

pi_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS  # Pillow's own limit is below a 200-megapixel phone photo.

FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "AVIF", "HEIF", "JPEG2000", "PPM")
_ANIMATED = ("GIF", "PNG", "WEBP", "AVIF")
_WORKING_SIDE = 3000
"""A photo is reduced by a whole factor for as long as its longer side keeps this many pixels."""
_TOO_LARGE = f"the picture is larger than the limit of {MAX_PIXELS // 10**6} megapixels"


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise MediaError(_TOO_LARGE) from error
    except Exception as error:  # Pillow's decoders answer damaged input with errors of any type.
        raise MediaError(f"the image is damaged or cut off ({str(error).strip()})") from error


def open_image(file: BinaryIO) -> Media | None:
    """The image in `file`, or None if it holds none."""
    with _decoding():
        try:
            image = Image.open(file, formats=FORMATS)
        except UnidentifiedImageError:
            return None
    if image.width * image.height > MAX_PIXELS:
        raise MediaError(_TOO_LARGE)
    with _decoding():
        animated = image.format in _ANIMATED and getattr(image, "is_animated", False)
        return Animation(image) if animated else Photo(image)


def _to_srgb(image: Image.Image, reduction: int = 1) -> Pixels:
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image, dtype=np.float32)
        white = next((top for top in (1, 255, 65535) if values.max() <= top * 1.01), values.max())
        image = Image.fromarray(np.clip(values * (255 / white) + 0.5, 0, 255).astype(np.uint8))
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        # What nobody can see is blanked. What shows at all is judged at full strength.
        image = image.convert("RGBA")
        hidden = image.getchannel("A").point([255] + [0] * 255)
        image = image.convert("RGB")
        image.paste("white", mask=hidden)
    if reduction > 1:
        image = (image.convert("RGB") if image.mode in ("1", "P") else image).reduce(reduction)
    if profile and image.mode in ("RGB", "CMYK"):
        with suppress(ImageCms.PyCMSError, OSError):  # Viewers ignore a broken profile too.
            source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
            if "sRGB" not in (source.profile.profile_description or ""):
                srgb = ImageCms.createProfile("sRGB")
                image = ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _upright_size(image: Image.Image) -> tuple[int, int]:
    # Pillow gives a TIFF's size already turned.
    turned = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (image.height, image.width) if turned else image.size


class Photo(Media):
    kind = "image"

    def __init__(self, image: Image.Image) -> None:
        self._image = image
        self.width, self.height = _upright_size(image)
        if image.format in ("TIFF", "HEIF") and (pages := getattr(image, "n_frames", 1)) > 1:
            self.warning = f"the file holds {pages} pictures, and only the main one was read"

    def frames(self, sampling: Sampling) -> Iterator[Frame]:
        image = self._image
        with _decoding():
            if (factor := max(image.size) // _WORKING_SIDE) > 1 and min(image.size) >= factor:
                image.draft(None, (image.width // factor, image.height // factor))
            ImageOps.exif_transpose(image, in_place=True)
            rgb = _to_srgb(image, max(image.size) // _WORKING_SIDE)
        image.close()
        yield Frame(rgb, scale=self.width / rgb.shape[1])


class Animation(Media):
    kind = "video"
    duration: float

    def __init__(self, image: Image.Image) -> None:
        self._image = image
        self.width, self.height = _upright_size(image)
        self.duration = 0.0
        # Each picture's delay is known only once it is decoded, so the length takes a pass of its own.
        self._starts: list[float] = []
        try:
            with _decoding():
                for picture in ImageSequence.Iterator(image):
                    picture.load()
                    self._starts.append(self.duration)
                    self.duration += (picture.info.get("duration") or 100) / 1000
        except MediaError:
            if not self._starts:
                raise
            self.warning = f"the animation breaks off at {self.duration:.1f} s, and is judged up to there"

    def frames(self, sampling: Sampling) -> Iterator[Frame]:
        timed = ((time, index) for index, time in enumerate(self._starts))
        for time, index in islice(on_screen(timed, sampling.step(self.duration)), sampling.max_frames):
            with _decoding():
                self._image.seek(index)
                rgb = _to_srgb(ImageOps.exif_transpose(self._image))
            yield Frame(rgb, time)
