"""Scan one file at a time, in this process."""

import os
from collections.abc import Iterator
from functools import cache
from itertools import islice

from facetell.errors import MediaError
from facetell.media import Media, open_media
from facetell.models import Model
from facetell.results import Result
from facetell.scanning.verdicts import Look, judge


class Scanner:
    """A model, kept loaded.

    scanner = Scanner(model="default")
    scanner.scan("holiday.mov").verdict
    """

    def __init__(self, model: str | os.PathLike[str] = "default") -> None:
        self.model = Model(model)
        self.reading = self.model.card.reading

    def scan(self, path: str | os.PathLike[str]) -> Result:
        """The result for one file. One that cannot be read gives the verdict `error`, and raises nothing."""
        try:
            with open_media(path) as media:
                return self.scan_media(media, os.fspath(path))
        except MediaError as error:
            return Result(path=os.fspath(path), model=self.model.name, verdict="error", reason=str(error))

    def scan_media(self, media: Media, path: str) -> Result:
        """The result for media that is already open, under the name `path`."""
        judgement = judge(self._looks(media), self.model.card, media.duration)
        unread = (media.warning,) if media.warning else ()
        return Result(
            path=path,
            kind=media.kind,
            width=media.width,
            height=media.height,
            duration=media.duration,
            model=self.model.name,
            model_version=self.model.card.version,
            **judgement._replace(warnings=unread + judgement.warnings)._asdict(),
        )

    def _looks(self, media: Media) -> Iterator[Look]:
        samples = self.reading.samples(media)
        network, limits = self.model.network, self.model.card.limits
        while batch := list(islice(samples, network.batch_size)):
            usable = [sample.inputs for sample in batch if not sample.unusable]
            logits = iter(network.run(usable).logits.tolist() if usable else ())
            for sample in batch:
                doubt = sample.unusable or limits.doubt(max(sample.box[2:]), sample.inputs)
                output = None if sample.unusable else tuple(next(logits))
                yield Look(sample.track, sample.time, sample.box, output, doubt)


@cache
def _bundled() -> Scanner:
    return Scanner()


def scan(path: str | os.PathLike[str], model: str | os.PathLike[str] = "default") -> Result:
    """The result for one photo or video.

    facetell.scan("holiday.mov").verdict

    The default model stays loaded between calls. To keep another loaded, use a `Scanner`.
    """
    return (_bundled() if model == "default" else Scanner(model)).scan(path)
