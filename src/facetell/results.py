"""What a scan finds. `Result.to_json()` is one line of `facetell scan --json`."""

import json
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SkipValidation

from facetell.tables import Table

Verdict = Literal["likely_fake", "likely_real", "inconclusive", "no_face", "error"]
Score = Annotated[float, Field(ge=0, le=1), AfterValidator(lambda score: round(score, 6))]
Seconds = Annotated[float, AfterValidator(lambda seconds: round(seconds, 3))]
Box = tuple[int, int, int, int]
Declared = Literal["generated", "partly_generated"]
Credentials = Literal["trusted", "valid", "altered", "invalid", "remote", "none", "unchecked"]

FORMAT = 1
MEANING = "likely_real means only that no face manipulation was found. Voices and scenes are not examined."
DECLARED: dict[Declared, str] = {
    "generated": "declares itself AI-generated",
    "partly_generated": "declares itself partly AI-generated",
}


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True)


class Moment(_Part):
    """One look at a face."""

    time: Seconds
    box: Box
    score: Score | None


class Segment(_Part):
    """A stretch of a video in which a face appears manipulated."""

    start: Seconds
    end: Seconds


class FaceResult(_Part):
    """A face in a photo, or a person in one shot of a video."""

    id: int
    verdict: Verdict
    score: Score | None
    reason: str | None = None
    suspected: str | None = None
    """For a likely fake, from a model that tells them apart: `altered` or `generated`."""
    box: Box
    """x, y, width and height in the upright picture; in a video, at the most suspect moment."""
    samples: tuple[Moment, ...] = ()
    segments: tuple[Segment, ...] = ()


class Trace(_Part):
    """Something that a file says about how it was made."""

    source: str
    text: str
    declares: Declared | None = None


class Provenance(_Part):
    """What a file says about its own origin. It has no part in any score or verdict."""

    declares: Declared | None = None
    credentials: Credentials
    """The state of its C2PA Content Credentials. `unchecked` says nothing about whether it has any."""
    signer: str | None = None
    signed_at: str | None = None
    signed_with: str | None = None
    problems: tuple[str, ...] = ()
    """Why the credentials are `altered`, `invalid` or `unchecked`."""
    traces: tuple[Trace, ...] = ()


class Result(_Part):
    """The verdict on one file. `score` is the probability of fake, and None where nothing could be scored."""

    format: int = FORMAT
    path: SkipValidation[str]  # A file's name need not be valid Unicode.
    kind: Literal["image", "video"] | None = None
    width: int | None = None
    height: int | None = None
    duration: Seconds | None = None
    model: SkipValidation[str]
    model_version: str | None = None
    verdict: Verdict
    score: Score | None = None
    reason: str | None = None
    """Why the verdict is `inconclusive`, `no_face` or `error`."""
    suspected: str | None = None
    warnings: tuple[str, ...] = ()
    """What was not examined, such as the rest of a video that breaks off."""
    provenance: Provenance | None = None
    faces: tuple[FaceResult, ...] = ()

    @property
    def declaration(self) -> str | None:
        """`declares itself AI-generated`, or the like, for a file that does."""
        return DECLARED[self.provenance.declares] if self.provenance and self.provenance.declares else None

    def to_json(self) -> str:
        return json.dumps(self.model_dump())

    def _repr_html_(self) -> str:
        rows = [
            [face.id, face.verdict, face.score, face.box, face.reason or spans(face.segments)]
            for face in self.faces
        ]
        notes = [note for note in (self.reason, *self.warnings, MEANING) if note]
        title = f"{self.path}: {self.verdict}" + (f"; {self.declaration}" if self.declaration else "")
        return Table(title, ["face", "verdict", "score", "box", ""], rows, notes)._repr_html_()


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"


def spans(segments: tuple[Segment, ...]) -> str:
    """Segments as people write them: `0:03.2-0:07.9, 1:12.0-1:15.5`."""
    return ", ".join(f"{clock(segment.start)}-{clock(segment.end)}" for segment in segments)
