"""Self-contained HTML pages, from the templates that extend `templates/base.html`."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from facetell import __version__
from facetell.storage import replacing
from facetell.tables import printable


def _shown(value: object) -> object:
    """Plain text is shown as a terminal shows it. Markup, which is a subclass of `str`, is left alone."""
    return printable(value) if type(value) is str else value


@cache
def environment() -> Environment:
    return Environment(
        loader=PackageLoader("facetell.reports"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def write_page(target: Path, template: str, **values: object) -> None:
    """Fill a template, with every value escaped. The page is streamed to disk, and appears whole."""
    pieces = environment().get_template(template).generate(version=__version__, **values)
    with replacing(target) as scratch, scratch.open("w", encoding="utf-8") as file:
        file.writelines(pieces)
