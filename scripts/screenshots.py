"""Take the picture of the page in docs/images/, from the project's examples. Needs chromium on PATH.

python scripts/screenshots.py [--model FOLDER] [--all FOLDER]

`--all` also saves the page and the report at desktop and phone width, and the report as printed.
"""

import argparse
import io
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

import facetell

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (program := shutil.which("chromium")):
        raise RuntimeError("chromium is not on PATH. On Debian: apt-get install chromium")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program, args=_QUIET) as browser,
    ):
        yield browser


def upload(page: Page, *names: str) -> None:
    page.set_input_files("#files", [EXAMPLES / name for name in names])
    page.wait_for_selector(".waiting", state="detached", strict=False, timeout=120_000)
    page.wait_for_timeout(500)


def shoot(page: Page, url: str, model: str, folder: Path | None) -> None:
    page.goto(url)
    upload(page, "clip-altered.mp4")
    box = page.locator(".file").bounding_box()
    clip = {"x": 0, "y": 0, "width": 1040, "height": box["y"] + box["height"] + 16}
    picture = Image.open(io.BytesIO(page.screenshot(clip=clip, full_page=True))).convert("RGB")
    target = (folder or ROOT / "docs/images") / "page.png"
    target.parent.mkdir(parents=True, exist_ok=True)
    picture.save(target, optimize=True)
    if not folder:
        return
    upload(page, "astronaut-altered.jpg", "../NOTICE")
    facetell.write_report(EXAMPLES, folder / "report.html", model)
    for name in ("page", "report"):
        if name == "report":
            page.goto((folder / "report.html").resolve().as_uri())
            page.add_style_tag(content=".file { content-visibility: visible !important }")
            page.pdf(path=folder / "report.pdf", format="A4")
        for size, width in (("desktop", 1040), ("phone", 375)):
            page.set_viewport_size({"width": width, "height": 800})
            page.screenshot(path=folder / f"{name}-{size}.png", full_page=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="default")
    parser.add_argument("--all", type=Path)
    options = parser.parse_args()
    command = [sys.executable, "-m", "facetell", "serve", "--port", "0", "--model", options.model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().split()[3]
            with chromium() as browser:
                shoot(
                    browser.new_page(viewport={"width": 1040, "height": 800}), url, options.model, options.all
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
