"""One picture, saved in the many ways that people's files come."""

from fractions import Fraction

import av
import cv2
import numpy as np
import pillow_heif
from PIL import Image, ImageCms

# What undoes each EXIF orientation, so that a viewer shows the picture upright.
_STORED = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}
_BEST = {
    "JPEG": {"quality": 98, "subsampling": 0},
    "WEBP": {"quality": 98},
    "AVIF": {"quality": 95, "speed": 9},
}


def saved(form, mode="RGB", **options):
    def save(rgb, path):
        Image.fromarray(rgb).convert(mode).save(path, form, **_BEST.get(form, {}) | options)

    return save


def oriented(form, orientation):
    def save(rgb, path):
        exif = Image.Exif()
        exif[0x0112] = orientation
        stored = Image.fromarray(rgb).transpose(Image.Transpose[_STORED[orientation]])
        if form == "HEIF":
            pillow_heif.from_pillow(stored).save(
                path, quality=90, exif=exif.tobytes(), enc_params={"preset": "ultrafast"}
            )
        else:
            stored.save(path, form, exif=exif, **_BEST.get(form, {}))

    return save


def deep(suffix, grey=False):
    def save(rgb, path):
        values = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY if grey else cv2.COLOR_RGB2BGR).astype(np.uint16) * 257
        path.write_bytes(cv2.imencode(suffix, values)[1].tobytes())

    return save


def heic(rgb, path):
    pillow_heif.from_pillow(Image.fromarray(rgb)).save(path, quality=90, enc_params={"preset": "ultrafast"})


def with_clear_corner(rgb, path):
    rgba = np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])
    rgba[-8:, -8:] = 0
    Image.fromarray(rgba).save(path, "PNG")


def two_pictures(rgb, path):
    picture = Image.fromarray(rgb)
    picture.save(path, "MPO", save_all=True, append_images=[picture.reduce(4)], **_BEST["JPEG"])


def animated(form, **options):
    def save(rgb, path):
        pictures = [rgb.copy() for _ in range(6)]
        for index, picture in enumerate(pictures):
            picture[-4:, : 4 * index] = 255  # Encoders merge equal pictures.
        first, *rest = map(Image.fromarray, pictures)
        first.save(
            path, form, save_all=True, append_images=rest, duration=200, **_BEST.get(form, {}) | options
        )

    return save


def write_video(
    path,
    frames,
    container="mp4",
    codec="libx264",
    pixels="yuv420p",
    times=None,
    options=None,
    muxing=None,
    source="rgb24",
    setup=None,
    rate=10,
):
    """`times` are in milliseconds, and default to `rate` frames a second."""
    frames = list(frames)
    quality = {
        "libx264": {"crf": "12", "preset": "veryfast"},
        "libx265": {"crf": "12", "preset": "ultrafast", "x265-params": "log-level=none"},
        "libvpx-vp9": {"crf": "8", "b": "0", "cpu-used": "8", "deadline": "realtime"},
        "libsvtav1": {"crf": "8", "preset": "12"},
    }.get(codec, {"qmin": "1", "qmax": "1"})
    with av.open(str(path), "w", container, options=muxing or {}) as out:
        height, width = frames[0].shape[:2]
        stream = out.add_stream(
            codec, rate, quality | (options or {}), width=width, height=height, pix_fmt=pixels
        )
        stream.codec_context.time_base = Fraction(1, 1000 if times else rate)
        if setup:
            setup(stream)
        for index, rgb in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), source)
            if source != "rgb24":
                frame = frame.reformat(format=pixels, dst_colorspace="bt2020", dst_color_range="MPEG")
            frame.pts, frame.time_base = times[index] if times else index, stream.codec_context.time_base
            out.mux(stream.encode(frame))
        out.mux(stream.encode())
    return path


def video(**options):
    return lambda rgb, path: write_video(path, [rgb] * 10, **options)


def turned(quarters, mirrored=False):
    def save(rgb, path):
        stored = np.rot90(rgb[:, ::-1] if mirrored else rgb, -quarters)
        write_video(
            path, [stored] * 10, "mov", setup=lambda s: s.set_display_rotation(90 * quarters, hflip=mirrored)
        )

    return save


def anamorphic(rgb, path):
    def setup(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    narrow = cv2.resize(rgb, None, fx=0.75, fy=1, interpolation=cv2.INTER_LANCZOS4)
    write_video(path, [narrow] * 10, setup=setup)


def hdr(transfer):
    """BT.2408's mapping of ordinary pixels into HDR, with white at 203 nits."""

    def save(rgb, path):
        to_2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
        nits = 203 * (rgb / 255) ** 2.4 @ to_2020.T
        if transfer == "pq":
            power = (nits / 1e4) ** 0.1593017578125
            signal = ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
        else:
            scene = nits / 1000 * ((nits @ [0.2627, 0.6780, 0.0593] + 1e-9) / 1000)[..., None] ** (-1 / 6)
            upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
            signal = np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)

        def setup(stream):
            codec = stream.codec_context
            codec.color_trc, codec.color_primaries, codec.colorspace = {"pq": 16, "hlg": 18}[transfer], 9, 9

        frames = [(signal * 65535).round().astype(np.uint16)] * 10
        write_video(
            path, frames, "mov", "libx265", "yuv420p10le", options={"crf": "4"}, source="rgb48le", setup=setup
        )

    return save


PHOTOS = {
    **{form.lower(): saved(form) for form in ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF")},
    "heic": heic,
    "progressive": saved("JPEG", progressive=True),
    "phone jpeg with a second picture": two_pictures,
    "cmyk jpeg": saved("JPEG", "CMYK"),
    "cmyk tiff": saved("TIFF", "CMYK"),
    "srgb profile": saved(
        "PNG", icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    ),
    "broken profile": saved("JPEG", icc_profile=b"not a profile"),
    "alpha": with_clear_corner,
    "16-bit png": deep(".png"),
    "16-bit tiff": deep(".tiff"),
    **{f"jpeg orientation {number}": oriented("JPEG", number) for number in _STORED},
    **{
        f"{form.lower()} orientation 6": oriented(form, 6) for form in ("PNG", "WEBP", "TIFF", "AVIF", "HEIF")
    },
}
GREYS = {
    "grey jpeg": saved("JPEG", "L"),
    "grey with alpha": saved("PNG", "LA"),
    "16-bit grey png": deep(".png", grey=True),
    "16-bit grey tiff": deep(".tiff", grey=True),
}
VIDEOS = {
    "h264 mp4": video(),
    "h264 transport stream": video(container="mpegts"),
    "bare h264": video(container="h264"),
    "hevc mkv": video(container="matroska", codec="libx265"),
    "10-bit hevc": video(codec="libx265", pixels="yuv420p10le"),
    "vp9 webm": video(container="webm", codec="libvpx-vp9"),
    "webm with no length": video(container="webm", codec="libvpx-vp9", muxing={"live": "1"}),
    "av1 mp4": video(codec="libsvtav1"),
    "mpeg4 avi": video(container="avi", codec="mpeg4"),
    "motion jpeg avi": video(container="avi", codec="mjpeg", pixels="yuvj420p"),
    "prores mov": video(container="mov", codec="prores_ks", pixels="yuv422p10le"),
    "wmv": video(container="asf", codec="wmv2"),
    "variable rate": video(times=[0, 20, 40, 300, 320, 500, 800, 820, 840, 900]),
    "non-square pixels": anamorphic,
    "hdr pq": hdr("pq"),
    "hdr hlg": hdr("hlg"),
    **{f"rotation tag {90 * quarters}": turned(quarters) for quarters in (1, 2, 3)},
    "mirror tag": turned(0, mirrored=True),
    "mirror and rotation tag": turned(1, mirrored=True),
    **{f"animated {form.lower()}": animated(form) for form in ("GIF", "PNG", "WEBP", "AVIF")},
}
