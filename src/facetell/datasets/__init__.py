from facetell.datasets.loading import load
from facetell.datasets.manifest import Entry, Label, Manifest, Split
from facetell.datasets.reading import read
from facetell.datasets.shortcuts import shortcuts
from facetell.datasets.splits import folds

__all__ = ["Entry", "Label", "Manifest", "Split", "folds", "load", "read", "shortcuts"]
