"""The server's pages, made from the report's templates and a few of its own."""

from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader

from facetell import __version__
from facetell.reports.pages import environment


@cache
def _templates() -> Environment:
    loaders = [PackageLoader("facetell.server"), PackageLoader("facetell.reports")]
    return environment().overlay(loader=ChoiceLoader(loaders))


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(version=__version__, **values)
