"""However a picture was saved, it comes out upright, in its colours, and with its score."""

import numpy as np
import pytest
from PIL import Image

from facetell.media import Sampling, open_media
from tests.forms import GREYS, PHOTOS, VIDEOS

FORMS = PHOTOS | GREYS | VIDEOS


@pytest.fixture(scope="module")
def pictures(astronaut):
    colour = np.ascontiguousarray(astronaut[:256, 64:384])
    return {"colour": colour, "grey": np.asarray(Image.fromarray(colour).convert("L").convert("RGB"))}


@pytest.fixture(scope="module")
def clean(pictures, scanner, tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "clean.png"
    Image.fromarray(pictures["colour"]).save(path)
    return scanner.scan(path)


@pytest.mark.parametrize("form", FORMS)
def test_form_reads_and_scores_as_the_clean_picture(form, pictures, clean, scanner, tmp_path):
    path = tmp_path / "Фото №1.DAT"  # Only the content tells what it is.
    FORMS[form](pictures["colour"], path)

    with open_media(path) as media:
        frames = list(media.frames(Sampling()))
    assert (media.kind, media.width, media.height) == ("video" if form in VIDEOS else "image", 320, 256)
    assert media.warning is None
    expected = pictures["grey" if form in GREYS else "colour"].astype(int)
    assert max(np.abs(frame.rgb - expected).mean() for frame in frames) < 4.5
    assert len(frames) >= 5 if form in VIDEOS else len(frames) == 1

    result = scanner.scan(path)
    assert len(result.faces) == 1
    assert result.faces[0].box == pytest.approx(clean.faces[0].box, abs=6)
    assert result.score == pytest.approx(clean.score, abs=0.1)


def test_very_large_photo_gives_boxes_in_its_own_pixels(pictures, clean, scanner, tmp_path):
    path = tmp_path / "large.jpg"
    Image.fromarray(pictures["colour"]).resize((6400, 5120)).save(path)
    result = scanner.scan(path)
    assert (result.width, result.height) == (6400, 5120)
    assert np.divide(result.faces[0].box, 20) == pytest.approx(clean.faces[0].box, abs=6)
