"""The choice of face finder."""

import os
from functools import cache
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, field_validator

from facetell.errors import SettingError
from facetell.faces.face import Finder
from facetell.faces.mtcnn import Mtcnn
from facetell.faces.yunet import Yunet, download

YUNET = "yunet.onnx"
"""The copy that a model trained with YuNet keeps in its folder."""
_CHOICES = "the finder must be mtcnn, yunet, or the path of YuNet's .onnx file"


class Finding(BaseModel):
    """Which finder looks for faces, and how sure it must be."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    finder: str = "mtcnn"
    """`mtcnn`, `yunet` (downloaded once), or the path of YuNet's ONNX file."""
    min_confidence: float = Field(default=0.85, gt=0, lt=1)

    @field_validator("finder")
    @classmethod
    def _known(cls, finder: str) -> str:
        if finder.lower() in ("mtcnn", "yunet"):
            return finder.lower()
        if not finder.lower().endswith(".onnx"):
            raise ValueError(_CHOICES)
        return str(Path(finder).expanduser().absolute())

    def yunet_file(self) -> Path:
        return download() if self.finder == "yunet" else Path(self.finder)

    def resolved(self, folder: Path, finder: str | os.PathLike[str] | None = None) -> "Finding":
        """How the model in `folder` finds faces: with its own copy of YuNet if it has one, or with `finder`.

        Confidences don't compare between MTCNN and YuNet, so a change from one to the other resets the limit.
        """
        try:
            chosen = Finding(finder=os.fspath(finder or self.finder))
        except ValueError:
            raise SettingError(f"There is no finder {finder!r}: {_CHOICES}.") from None
        if chosen.finder == "yunet" and (folder / YUNET).is_file():
            chosen = Finding(finder=str(folder / YUNET))
        if (chosen.finder == "mtcnn") != (self.finder == "mtcnn"):
            return chosen
        return self.model_copy(update={"finder": chosen.finder})


@cache
def open_finder(finding: Finding) -> Finder:
    if finding.finder == "mtcnn":
        return Mtcnn(finding.min_confidence)
    return Yunet(finding.yunet_file(), finding.min_confidence)
