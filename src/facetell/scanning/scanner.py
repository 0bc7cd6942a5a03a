"""Scan one file at a time, in this process."""

import os
from functools import cache

from facetell.errors import MediaError
from facetell.faces import open_finder
from facetell.media import Media, open_media
from facetell.media.credentials import check_trust_list
from facetell.media.provenance import read_provenance
from facetell.models import Model
from facetell.results import Result
from facetell.scanning.evidence import Collector, Evidence, sha256
from facetell.scanning.looks import Looker
from facetell.scanning.many import Place
from facetell.scanning.verdicts import judge


class Scanner:
    """A model, kept loaded.

    scanner = Scanner(model="default")
    scanner.scan("holiday.mov").verdict

    `finder` is `mtcnn`, `yunet` or the path of YuNet's ONNX file. It replaces the model's own face finder.
    """

    def __init__(self, model: Place = "default", finder: Place | None = None) -> None:
        self.model = Model(model)
        reading = self.model.card.reading
        finding = reading.finding.resolved(self.model.folder, finder)
        self.reading = reading.model_copy(update={"finding": finding})
        # A wrong setting is the fault of the call, and not of some file.
        open_finder(finding)
        check_trust_list()

    def scan(self, path: Place) -> Result:
        """The result for one file. One that cannot be read gives the verdict `error`, and raises nothing."""
        return self._scan(os.fspath(path), None)

    def examine(self, path: Place) -> Evidence:
        """The same result as `scan`, with the pictures and heat maps that show what it rests on."""
        collector = Collector(self.model)
        result = self._scan(os.fspath(path), collector)
        return Evidence(result, sha256(path), collector.stills(result), collector.views(result))

    def _scan(self, path: str, collector: Collector | None) -> Result:
        try:
            with open_media(path) as media:
                result = self.scan_media(media, path, collector)
        except MediaError as error:
            return Result(path=path, model=self.model.name, verdict="error", reason=str(error))
        return result.model_copy(update={"provenance": read_provenance(path)})

    def scan_media(self, media: Media, path: str, collector: Collector | None = None) -> Result:
        """The result for the pixels of media that is already open, under the name `path`."""
        samples = self.reading.samples(collector.watch(media) if collector else media)
        judgement = judge(Looker(self.model, collector).looks(samples), self.model.card, media.duration)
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


@cache
def _bundled() -> Scanner:
    return Scanner()


def scan(path: Place, model: Place = "default", finder: Place | None = None) -> Result:
    """The result for one photo or video.

    facetell.scan("holiday.mov").verdict

    The default model stays loaded between calls. To keep another loaded, use a `Scanner`.
    """
    return (_bundled() if model == "default" and not finder else Scanner(model, finder)).scan(path)
