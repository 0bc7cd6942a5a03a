"""The choice of face finder."""

from functools import cache
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from facetell.faces.face import Finder
from facetell.faces.mtcnn import Mtcnn


class Finding(BaseModel):
    """Which finder looks for faces, and how sure it must be."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    finder: Literal["mtcnn"] = "mtcnn"
    min_confidence: float = Field(default=0.85, gt=0, lt=1)


@cache
def open_finder(finding: Finding) -> Finder:
    return Mtcnn(finding.min_confidence)
