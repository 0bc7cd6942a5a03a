"""Put a file's samples to the network: all of them, or only those that can change the answer."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from facetell.features import Sample
from facetell.models import Model, Output
from facetell.scanning.evidence import Collector
from facetell.scanning.verdicts import Look, probability

SPAN = 2.2  # The most seconds between two looks around a spared one, so that no three seconds go unseen.


class Looker:
    def __init__(self, model: Model, collector: Collector | None = None) -> None:
        self._network, self._card, self._collector = model.network, model.card, collector

    def looks(self, samples: Iterator[Sample]) -> Iterator[Look]:
        """A look for each sample. Those of one track keep their order."""
        if self._card.spares_looks:
            yield from self._sparing(samples)
            return
        while batch := list(islice(samples, self._network.batch_size)):
            yield from self._scored(batch)

    def _doubt(self, sample: Sample) -> str | None:
        return sample.unusable or self._card.limits.doubt(max(sample.box[2:]), sample.inputs)

    def _scored(self, batch: list[Sample]) -> Iterator[Look]:
        usable = [sample.inputs for sample in batch if not sample.unusable]
        outputs = _rows(self._network.run(usable)) if usable else iter(())
        for sample in batch:
            doubt = self._doubt(sample)
            output = None if sample.unusable else next(outputs)
            if self._collector and output:
                self._collector.add(sample, output, clear=not doubt)
            logits = tuple(output.logits[0].tolist()) if output else None
            yield Look(sample.track, sample.time, sample.box, logits, doubt)

    def _settled(self, look: Look) -> str | None:
        """What a look says by itself, if it leaves no doubt about that."""
        if look.logits is None:
            return None
        if look.doubt:
            return "unclear"
        score = probability(self._card.calibration.odds(np.array([look.logits]))[0])
        thresholds = self._card.thresholds
        return "real" if score < thresholds.real else "fake" if score >= thresholds.fake else None

    def _between(self, before: Look, sample: Sample, after: Look) -> Iterator[Look]:
        settled, doubt = self._settled(before), self._doubt(sample)
        if settled != self._settled(after) or (settled == "unclear" and not doubt):
            return self._scored([sample])
        logits = tuple(np.mean([before.logits or (), after.logits or ()], axis=0).tolist())
        return iter([Look(sample.track, sample.time, sample.box, logits, doubt, spared=True)])

    def _sparing(self, samples: Iterable[Sample]) -> Iterator[Look]:
        """After a settled look, a sample waits. It is spared if the next look at its face says the same."""
        settled: dict[int, Look] = {}
        waiting: dict[int, Sample] = {}
        # Frames lie closer than this only in a short video, which needs every one of its few.
        usual = 0.9 * self._card.reading.sampling.interval
        for sample in samples:
            for track in [track for track, look in settled.items() if sample.time - look.time > SPAN]:
                del settled[track]
                yield from self._scored([waiting.pop(track)] if track in waiting else [])
            track = sample.track
            if track in settled and track not in waiting and sample.time - settled[track].time >= usual:
                waiting[track] = sample
                continue
            (look,) = self._scored([sample])
            if track in waiting:
                yield from self._between(settled[track], waiting.pop(track), look)
            yield look
            settled.pop(track, None)
            if self._settled(look):
                settled[track] = look
        yield from self._scored(list(waiting.values()))


def _rows(output: Output) -> Iterator[Output]:
    for at in range(len(output.logits)):
        yield Output(output.logits[at : at + 1], None if output.heat is None else output.heat[at : at + 1])
