import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin

from facetell.media.provenance import read_provenance
from facetell.media.traces import find_traces, xmp_fields
from tests.evidence.toy import portrait, save_photo
from tests.provenance.signing import IPTC

BLANK = np.zeros((16, 16, 3), np.uint8)
PROMPT = "a portrait\nNegative prompt: blur\nSteps: 20, Sampler: Euler a, CFG scale: 7, Seed: 1"
GRAPH = '{"3": {"class_type": "KSampler", "inputs": {}}}'


def text(name, value):
    info = PngImagePlugin.PngInfo()
    info.add_text(name, value, zip=True)
    return info


@pytest.mark.parametrize(
    ("name", "value", "declares"),
    [
        ("parameters", PROMPT, "generated"),
        ("prompt", GRAPH, "generated"),
        ("invokeai_metadata", "{}", "generated"),
        ("Software", "NovelAI", "generated"),
        ("prompt", '{"1": {"class_type": "ImageScale"}}', None),
        ("parameters", "exposure 1/200", None),
        ("Software", "GIMP 3", None),
        ("Description", "The founder of Midjourney speaks about Stable Diffusion", None),
    ],
)
def test_png_text(tmp_path, name, value, declares):
    assert (
        read_provenance(save_photo(tmp_path / "a.png", BLANK, pnginfo=text(name, value))).declares == declares
    )


def test_png_text_after_the_pixels(tmp_path):
    content = save_photo(tmp_path / "a.png", BLANK, pnginfo=text("parameters", PROMPT)).read_bytes()
    start, pixels, end = (content.index(name) - 4 for name in (b"zTXt", b"IDAT", b"IEND"))
    (tmp_path / "a.png").write_bytes(
        content[:start] + content[pixels:end] + content[start:pixels] + content[end:]
    )
    assert read_provenance(tmp_path / "a.png").traces[0].text == " ".join(PROMPT.split())


@pytest.mark.parametrize("suffix", ["jpg", "webp", "avif", "png", "tiff"])
@pytest.mark.parametrize(
    ("markup", "declares"),
    [
        (f'<d e:DigitalSourceType="{IPTC}trainedAlgorithmicMedia"/>', "generated"),
        (f'<e:DigitalSourceType rdf:resource="{IPTC}trainedAlgorithmicMedia"/>', "generated"),
        (
            f"<e:DigitalSourceType>{IPTC}compositeWithTrainedAlgorithmicMedia</e:DigitalSourceType>",
            "partly_generated",
        ),
        (f"<d e:DigitalSourceType='{IPTC}digitalCapture'/>", None),
    ],
)
def test_iptc_source_type(tmp_path, suffix, markup, declares):
    places = {"png": {"pnginfo": PngImagePlugin.PngInfo()}, "tiff": {"tiffinfo": {700: markup.encode()}}}
    places["png"]["pnginfo"].add_itxt("XML:com.adobe.xmp", markup)
    found = read_provenance(
        save_photo(tmp_path / f"a.{suffix}", BLANK, **places.get(suffix, {"xmp": markup.encode()}))
    )
    assert (found.declares, len(found.traces)) == (declares, 1)


@pytest.mark.parametrize("order", ["utf-16-be", "utf-16-le"])
def test_exif_comment(tmp_path, order):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.UserComment] = b"UNICODE\0" + PROMPT.encode(order)
    assert read_provenance(save_photo(tmp_path / "a.jpg", BLANK, exif=exif)).declares == "generated"


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_video_tags(tmp_path, suffix):
    with av.open(tmp_path / f"a.{suffix}", "w") as container:
        container.metadata["comment"] = GRAPH
        stream = container.add_stream("mpeg4", 5, width=16, height=16)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(BLANK)) + stream.encode())
    assert read_provenance(tmp_path / f"a.{suffix}").declares == "generated"


def test_a_declaration_leaves_the_score_alone(scanner, tmp_path, astronaut):
    plain = scanner.scan(save_photo(tmp_path / "a.png", portrait(astronaut)))
    tagged = scanner.scan(
        save_photo(tmp_path / "a.png", portrait(astronaut), pnginfo=text("parameters", PROMPT))
    )
    assert tagged.declaration and not plain.declaration
    assert tagged.model_copy(update={"provenance": plain.provenance}) == plain


@given(st.text(st.characters(), max_size=50), st.integers(1, 200))
def test_any_text_gives_one_bounded_line(words, repeats):
    fields = [("aigc", words * repeats), *xmp_fields(f'<a x:DigitalSourceType="{words * repeats}"/>')]
    for trace in find_traces(fields):
        assert len(trace.text) < 700 and "\n" not in trace.text
        trace.model_dump_json()
