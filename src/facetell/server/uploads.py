"""Stream the `file` field of a multipart request to disk. Nothing else of the body is kept."""

import asyncio
import re
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from fastapi import HTTPException, Request
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import ClientDisconnect

from facetell.server.settings import Settings

_ENVELOPE = 2**16
"""Bytes that a body may hold besides the file."""
_HOW = "Send one file as the multipart field `file`, as in: curl -F file=@photo.jpg"


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The file is larger than this server's limit of {limit / 1e6:,g} MB.")


class _Form:
    """The parser's callbacks."""

    def __init__(self, target: BinaryIO, limit: int) -> None:
        self.name: str | None = None
        self.complete = False
        self._target, self._limit = target, limit
        self._field = self._value = b""
        self._wanted = False

    def parser(self, boundary: bytes) -> MultipartParser:
        return MultipartParser(
            boundary,
            {
                "on_header_field": self._on_field,
                "on_header_value": self._on_value,
                "on_header_end": self._on_header,
                "on_part_data": self._on_data,
                "on_part_end": lambda: setattr(self, "_wanted", False),
                "on_end": lambda: setattr(self, "complete", True),
            },
        )

    def _on_field(self, data: bytes, start: int, end: int) -> None:
        self._field += data[start:end]

    def _on_value(self, data: bytes, start: int, end: int) -> None:
        self._value += data[start:end]

    def _on_header(self) -> None:
        options = parse_options_header(self._value)[1]
        if self._field.lower() == b"content-disposition" and options.get(b"name") == b"file":
            if self.name is not None or b"filename" not in options:
                raise HTTPException(400, _HOW)
            # Forms escape these three characters of a name, and no others.
            name = options[b"filename"].decode(errors="replace")
            self.name = re.sub("%22|%0D|%0A", lambda match: unquote(match[0]), name)
            self._wanted = True
        self._field = self._value = b""

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._wanted:
            if self._target.tell() + end - start > self._limit:
                raise _too_large(self._limit)
            self._target.write(data[start:end])


async def receive_file(request: Request, target: Path, settings: Settings) -> str:
    """Write the uploaded file to `target`, and give the name that it was sent under."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    if kind != b"multipart/form-data" or not options.get(b"boundary"):
        raise HTTPException(400, _HOW)
    room = settings.max_upload + _ENVELOPE
    if int(request.headers.get("content-length", 0)) > room:
        raise _too_large(settings.max_upload)
    try:
        with target.open("xb") as file:
            form = _Form(file, settings.max_upload)
            parser, chunks = form.parser(options[b"boundary"]), request.stream()
            while chunk := await asyncio.wait_for(anext(chunks), settings.patience):
                if (room := room - len(chunk)) < 0:
                    raise _too_large(settings.max_upload)
                await asyncio.to_thread(parser.write, chunk)
    except TimeoutError:
        raise HTTPException(408, f"The upload stalled for {settings.patience:.0f} s.") from None
    except (FormParserError, ClientDisconnect):
        raise HTTPException(400, f"The upload is malformed or cut off. {_HOW}") from None
    except OSError as error:
        raise HTTPException(507, f"The server cannot store the upload: {error.strerror}.") from error
    if form.name is None or not form.complete:
        raise HTTPException(400, _HOW if form.complete else f"The upload is cut off. {_HOW}")
    return form.name
