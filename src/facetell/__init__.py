"""Find manipulated and generated faces in photos and videos.

import facetell

result = facetell.scan("holiday.mov")
print(result.verdict, result.score)
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facetell.errors import FacetellError
    from facetell.evaluation.evaluate import evaluate
    from facetell.reports.evaluation import save_evaluation
    from facetell.reports.report import write_report
    from facetell.results import Result
    from facetell.scanning.many import scan_many
    from facetell.scanning.scanner import Scanner, scan
    from facetell.training.registry import recipes
    from facetell.training.train import prepare, train

__version__ = "0.1.0"
__all__ = [
    "FacetellError",
    "Result",
    "Scanner",
    "evaluate",
    "prepare",
    "recipes",
    "save_evaluation",
    "scan",
    "scan_many",
    "train",
    "write_report",
]

# Each name is imported when it is first used, so that the command starts at once.
_HOMES = {
    "FacetellError": "errors",
    "Result": "results",
    "Scanner": "scanning.scanner",
    "evaluate": "evaluation.evaluate",
    "prepare": "training.train",
    "recipes": "training.registry",
    "save_evaluation": "reports.evaluation",
    "scan": "scanning.scanner",
    "scan_many": "scanning.many",
    "train": "training.train",
    "write_report": "reports.report",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'facetell' has no attribute {name!r}")
    return getattr(import_module(f"facetell.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
