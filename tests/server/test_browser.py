"""The page and the report, in real Chromium."""

import hashlib
import re
import shutil

import pytest
from playwright.sync_api import expect

import facetell
from scripts.screenshots import chromium
from tests.evidence.toy import HOSTILE
from tests.provenance.signing import Authority

pytestmark = [
    pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH"),
    pytest.mark.flaky(reruns=1, only_rerun="TimeoutError"),  # On a busy machine a tab can freeze.
]
expect.set_options(timeout=60_000)
NAME = HOSTILE.replace("\x1b", "")


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A phone's page. It must throw nothing, ask no other host, and never scroll sideways."""
    with browser.new_context(viewport={"width": 360, "height": 740}) as context:
        page, faults = context.new_page(), []
        own = ("http://127.0.0.1:", "blob:", "data:", "file:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        yield page
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert not faults


def drop(page, client, *paths):
    page.goto(str(client.base_url))
    page.set_input_files("#files", paths)
    return page.locator(".file").all()


def click_timeline(card, share):
    plot = card.locator(".plot")
    plot.click(position={"x": plot.bounding_box()["width"] * share, "y": 20})


def test_a_photo_a_video_and_a_broken_file(page, client, media):
    photo, video, broken = drop(page, client, media / "fake.png", media / "clip.mp4", media / "broken.jpg")
    expect(page.locator(".verdict")).to_have_text(["Likely fake", "Likely fake", "Could not be read"])
    expect(broken).to_contain_text("damaged")

    result = facetell.scan(media / "fake.png", media / "model")
    assert float(photo.locator(".score").get_attribute("data-score")) == result.score
    stage, box = (photo.locator(part).bounding_box() for part in (".stage", ".box"))
    drawn = [box["x"] - stage["x"], box["y"] - stage["y"], box["width"], box["height"]]
    assert [length * 240 / stage["width"] for length in drawn] == pytest.approx(result.faces[0].box, abs=1)
    expect(photo.locator(".heat")).to_be_visible()
    photo.get_by_label("Heat maps").press("Space")
    expect(photo.locator(".heat")).to_be_hidden()
    with page.expect_download() as download:
        photo.get_by_text("Download the report").press("Enter")
    assert hashlib.sha256((media / "fake.png").read_bytes()).hexdigest() in download.value.path().read_text()

    expect(video).to_contain_text("Flagged during 0:02.5-0:05.5")
    expect(video.locator("video")).to_be_visible()
    for share, state in ((0.1, "unflagged"), (0.5, "likely_fake")):
        click_timeline(video, share)
        assert video.locator("video").evaluate("v => v.currentTime") == pytest.approx(9 * share, abs=0.1)
        expect(video.locator(".box")).to_have_class(f"box {state}")
    video.get_by_role("button", name="Go to 0:05.0").press("Enter")
    video.get_by_role("button", name="Play").press("Enter")
    expect(video.locator(".box")).to_have_class("box unflagged")
    assert not any(job.with_evidence for job in client.jobs._jobs.values())


def test_frames_stand_in_for_a_codec_that_will_not_play(page, client, media):
    (card,) = drop(page, client, media / "clip.avi")
    expect(card.get_by_text("cannot play the video")).to_be_visible()
    suspect = card.locator(".stage img").get_attribute("src")
    card.get_by_role("slider").press("Home")
    expect(card.locator(".controls span")).to_have_text("0:00.0 / 0:09.0")
    assert card.locator(".stage img").get_attribute("src") != suspect
    expect(card.locator(".box")).to_have_class("box unflagged")


def test_keyboard_token_and_text_that_stays_text(page, locked, media):
    signed = Authority(NAME).sign((media / "real.png").read_bytes(), "trainedAlgorithmicMedia", "image/png")
    page.goto(str(locked.base_url))
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose").press("Enter")
    chooser.value.set_files({"name": NAME, "mimeType": "image/png", "buffer": signed})
    expect(page.locator(".state")).to_contain_text("token is missing")
    page.keyboard.type("open-sesame\n")
    expect(page.locator(".body > :first-child")).to_have_text("This file declares itself AI-generated.")
    expect(page.locator(".name")).to_have_text(NAME)
    expect(page.locator("dd").first).to_have_text(NAME)
    assert not page.locator("img[src=x]").count()
    page.get_by_role("button", name="Remove").press("Enter")
    expect(page.locator(".file")).to_have_count(0)


def test_a_file_over_the_limit_says_so(page, client, tmp_path):
    (tmp_path / "large.mp4").write_bytes(bytes(300_001))
    (card,) = drop(page, client, tmp_path / "large.mp4")
    expect(card).to_contain_text("larger than the limit of 0.3 MB")


def test_the_overview_sorts(page, media, tmp_path):
    names = ["broken.jpg", "fake.png", "real.png"]
    facetell.write_report([media / name for name in names], tmp_path / "report.html", media / "model")
    page.goto((tmp_path / "report.html").as_uri())

    def shown():
        links = sorted(page.locator(".overview a").all(), key=lambda link: link.bounding_box()["y"])
        return [re.sub(".*/", "", link.inner_text()) for link in links]

    assert shown() == ["fake.png", "real.png", "broken.jpg"]
    for expected in (names, names[::-1], names):
        page.locator("th", has_text="File").click()
        assert shown() == expected
