"""One model on one data set: a line of `facetell evaluate --json`."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from facetell.evaluation.figures import Figures, UnderCondition
from facetell.evaluation.selection import Seen

FORMAT = 1
POOLED = "all"


@dataclass(frozen=True)
class Row(Figures):
    model: str
    model_version: str
    dataset: str
    pooled: bool
    """Whether this is the row of all data sets together."""
    split: str
    split_by: str
    """`frame` if the model's training was split by frame, and otherwise `group`."""
    seen: Seen
    training_seconds: float
    seconds_per_file: float | None
    """The time that one worker takes to read and judge a file, with the model already loaded."""
    breakdowns: dict[str, dict[str, Figures]]
    conditions: dict[str, UnderCondition]

    @property
    def warnings(self) -> list[str]:
        """Whatever makes these figures other than they seem."""
        seen, found = self.seen, []
        ties = [
            f"{count:,} {what}"
            for count, what in (
                (seen.trained, "that it was trained on"),
                (seen.calibrated, "that it was calibrated on"),
                (seen.related, "in a group with a file that it was trained or calibrated on"),
            )
            if count
        ]
        if ties:
            files = "files" if self.split == "all" else f"{self.split} files"
            fate = "They are left out of every figure" if seen.left_out else "They flatter the figures"
            remedy = "`--seen keep` counts them" if seen.left_out else "`--seen skip` leaves them out"
            found.append(
                f"{self.model} has seen {files} of {self.dataset}: {', '.join(ties)}. {fate}; {remedy}."
            )
        if seen.left_out and (others := seen.left_out - seen.trained - seen.calibrated - seen.related):
            found.append(
                f"{self.model} is compared on the same files as the other models, so {others:,} of "
                f"{self.dataset} that another has seen are left out."
            )
        if self.split_by == "frame":
            found.append(
                f"{self.model} was trained with a split by frame: frames of one video lay on both sides, "
                "which flatters its validation and calibration."
            )
        return found

    def to_dict(self) -> dict[str, Any]:
        lead = {"format": FORMAT, "model": self.model, "dataset": self.dataset, "warnings": self.warnings}
        return lead | asdict(self)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)
