import io
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import c2pa
import pytest
from PIL import Image

import facetell
from facetell.errors import SettingError
from facetell.media import credentials
from facetell.media.provenance import read_provenance
from tests.evidence.toy import save_clip
from tests.provenance.signing import Authority

AI = "trainedAlgorithmicMedia"
PUBLIC = Path(__file__).parents[3] / "shared/data/c2pa"


def picture(kind="JPEG"):
    Image.linear_gradient("L").convert("RGB").save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def studio():
    return Authority()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "file").write_bytes(content)
        return read_provenance(tmp_path / "file")

    return read


@pytest.mark.skipif(not PUBLIC.is_dir(), reason="the C2PA's public test files are not here")
def test_the_public_test_files():
    names = ("A", "CA", "E-dat-CA", "E-sig-CA")
    found = [read_provenance(PUBLIC / f"adobe-20220124-{name}.jpg") for name in names]
    assert [one.credentials for one in found] == ["none", "valid", "altered", "altered"]
    assert not any(one.declares for one in found)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "GIF", "AVIF"])
def test_a_signed_declaration_is_read_in_every_format(read, studio, kind):
    assert read(picture(kind)).credentials == "none"
    found = read(studio.sign(picture(kind), AI, f"image/{kind.lower()}"))
    assert (found.credentials, found.declares) == ("valid", "generated")
    assert (found.signer, found.signed_with) == ("Test Studio", "Test Tool")


def test_video(read, studio, tmp_path, astronaut, monkeypatch):
    monkeypatch.setattr(credentials, "_SEARCHED", 16)  # As for large files, which go straight to the library.
    for name in ("clip.mkv", "clip.avi", "clip.mp4"):
        clip = save_clip(tmp_path / name, astronaut, seconds=1).read_bytes()
        assert read(clip).credentials == "none"
    found = read(studio.sign(clip, AI, "video/mp4"))
    assert (found.credentials, found.declares) == ("valid", "generated")


def test_a_camera_declares_nothing_and_a_changed_byte_shows(read, studio):
    signed = bytearray(studio.sign(picture()))
    assert (read(signed).credentials, read(signed).declares) == ("valid", None)
    signed[-20] ^= 1
    assert (read(signed).credentials, read(signed).problems) == ("altered", ("assertion.dataHash.mismatch",))


def test_ingredients_declare_too(read, studio):
    generated = studio.sign(picture(), AI)
    assert read(studio.sign(picture(), parent=generated)).declares == "generated"
    assert read(studio.sign(picture(), part=generated)).declares == "partly_generated"


def test_only_signers_on_the_trust_list_are_trusted(read, studio, tmp_path, monkeypatch):
    (tmp_path / "roots.pem").write_bytes(studio.root)
    monkeypatch.setenv("FACETELL_TRUST_LIST", str(tmp_path / "roots.pem"))
    assert read(studio.sign(picture())).credentials == "trusted"
    assert read(Authority().sign(picture())).credentials == "valid"
    monkeypatch.setenv("FACETELL_TRUST_LIST", str(tmp_path / "missing.pem"))
    with pytest.raises(SettingError, match="FACETELL_TRUST_LIST"):
        facetell.Scanner()


def test_a_remote_manifest_is_not_fetched(read, studio, monkeypatch):
    asked = []

    class Mock(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Mock) as mock:
        threading.Thread(target=mock.serve_forever, args=(0.01,)).start()
        try:
            signed = studio.sign(picture(), remote=f"http://127.0.0.1:{mock.server_port}/manifest")
            assert (read(signed).credentials, asked) == ("remote", [])
            with pytest.raises(c2pa.C2paError):  # Left to its defaults, the library does ask.
                c2pa.Reader("image/jpeg", io.BytesIO(signed))
            assert asked == ["/manifest"]
        finally:
            mock.shutdown()


def test_a_damaged_manifest_is_never_valid(read, studio):
    signed = studio.sign(picture())
    for mark in (b"digitalCapture", b"Test Tool", b"Test Studio", b"c2pa.hash.data"):
        assert read(signed.replace(mark, mark.upper())).credentials in ("altered", "invalid", "unchecked")


def test_without_the_extra_nothing_is_claimed(read, studio, monkeypatch):
    monkeypatch.setattr(credentials, "find_spec", lambda name: None)
    assert read(studio.sign(picture())).credentials == read(picture()).credentials == "unchecked"


def test_a_plain_photo_does_not_load_the_library(examples):
    code = (
        "import sys; from facetell.media.provenance import read_provenance as read;"
        "print(read(sys.argv[1]).credentials, {'c2pa', 'av'} & sys.modules.keys())"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, examples / "astronaut.jpg"]) == b"none set()\n"
    )
