"""However a picture was saved, it comes out upright, in its colours, and with its score."""

from functools import cache

import numpy as np
import pytest
from PIL import Image

from facetell.media import Sampling, open_media
from tests.forms import GREYS, PHOTOS, VIDEOS

FORMS = PHOTOS | GREYS | VIDEOS


@pytest.fixture(scope="module")
def pictures(astronaut, altered):
    real, fake = (np.ascontiguousarray(rgb[:256, 64:384]) for rgb in (astronaut, altered))
    return {"real": real, "fake": fake, "grey": np.asarray(Image.fromarray(real).convert("L").convert("RGB"))}


@pytest.fixture(scope="module")
def scanned(pictures, scanner, tmp_path_factory):
    """The result for a picture in a form, and the file."""

    @cache
    def scan(picture, form):
        path = tmp_path_factory.mktemp("form") / "Фото №1.DAT"  # Only the content tells what it is.
        FORMS[form](pictures[picture], path)
        return scanner.scan(path), path

    return scan


@pytest.mark.parametrize("form", FORMS)
def test_form_reads_as_the_clean_picture(form, pictures, scanned):
    result, path = scanned("real", form)
    with open_media(path) as media:
        frames = list(media.frames(Sampling()))
    assert (media.kind, media.width, media.height) == ("video" if form in VIDEOS else "image", 320, 256)
    assert media.warning is None
    expected = pictures["grey" if form in GREYS else "real"].astype(int)
    assert max(np.abs(frame.rgb - expected).mean() for frame in frames) < 4.5
    assert len(frames) >= 5 if form in VIDEOS else len(frames) == 1
    assert len(result.faces) == 1
    assert result.faces[0].box == pytest.approx(scanned("real", "png")[0].faces[0].box, abs=6)
    assert result.verdict != "likely_fake"


@pytest.mark.parametrize("picture", ["fake", "real"])
def test_every_form_scores_within_a_tenth_of_the_clean_picture(picture, scanned):
    scores = {form: scanned(picture, form)[0].score for form in FORMS}
    assert {form: score for form, score in scores.items() if abs(score - scores["png"]) > 0.1} == {}


@pytest.mark.parametrize(
    "form", ["tiff", "bmp", "cmyk tiff", "16-bit png", "16-bit tiff", "png orientation 6"]
)
def test_lossless_form_gives_the_same_score(form, scanned):
    assert scanned("real", form)[0].score == scanned("real", "png")[0].score


def test_very_large_photo_gives_boxes_in_its_own_pixels(pictures, scanned, scanner, tmp_path):
    path = tmp_path / "large.jpg"
    Image.fromarray(pictures["real"]).resize((6400, 5120)).save(path)
    result = scanner.scan(path)
    assert (result.width, result.height) == (6400, 5120)
    assert np.divide(result.faces[0].box, 20) == pytest.approx(scanned("real", "png")[0].faces[0].box, abs=6)
