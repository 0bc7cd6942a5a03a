"""What generators write into a file's metadata. Anybody can add or remove it."""

import re
from collections.abc import Iterable, Iterator
from html import unescape

from facetell.results import Declared, Trace

_LONGEST = 600
_AI_SOURCES: dict[str, Declared] = {
    "trainedalgorithmicmedia": "generated",
    "compositewithtrainedalgorithmicmedia": "partly_generated",
    "compositesynthetic": "partly_generated",
}
# XMP gives a property as an attribute, as an element's text, as its resource, or as a list's first item.
_XMP_PROPERTY = re.compile(
    r":(DigitalSourceType|CreatorTool|Credit|AIGC|description|UserComment)"
    r"""(?:(?:\s+rdf:resource)?\s*=\s*(?:"([^"]*)"|'([^']*)')|>(?:\s*<rdf:[^<>]*>){0,2}\s*([^<\s][^<]*))"""
)
_TOOL_FIELDS = ("software", "creatortool", "credit", "source")
_TOOLS = re.compile(
    r"\b(midjourney|dall[-· ]?e\b|stable ?diffusion|novelai|adobe firefly|comfyui|invokeai|fooocus|ideogram"
    r"|draw things|made with google ai)",
    re.IGNORECASE,
)
_OWN_FIELDS = ("invokeai_metadata", "sd-metadata", "fooocus_scheme", "aigc")
# A caption that merely speaks of a generator matches none of these.
_SETTINGS = re.compile(
    r"\bSteps: \d+, (?:Sampler|CFG scale|Seed): "  # The Stable Diffusion web UI, and those that copy it.
    r"""|class_type\\?": ?\\?"\w{0,40}Sampler"""  # A ComfyUI graph that draws, and does not only resize.
    r'|"sui_image_params"'  # SwarmUI.
    r"|\bJob ID: [0-9a-f]{8}-[0-9a-f]{4}-"  # Midjourney.
)


def excerpt(text: str) -> str:
    """A file's own words, on one line and of bounded length."""
    line = " ".join(text[: 4 * _LONGEST].encode(errors="replace").decode().split())
    return line if len(line) <= _LONGEST else f"{line[:_LONGEST]}..."


def source_type(source: str, value: str) -> Trace:
    """A term of IPTC's Digital Source Type vocabulary, given bare or as its URI."""
    term = value.strip().rpartition("/")[2]
    return Trace(source=source, text=excerpt(term), declares=_AI_SOURCES.get(term.lower()))


def xmp_fields(packet: str) -> Iterator[tuple[str, str]]:
    for name, *values in _XMP_PROPERTY.findall(packet):
        yield name, unescape("".join(values))


def find_traces(fields: Iterable[tuple[str, str]]) -> Iterator[Trace]:
    """The traces among a file's metadata fields, each given as its name and its text."""
    for name, text in fields:
        key = name.lower()
        if key == "digitalsourcetype":
            yield source_type("IPTC digital source type", text)
        elif key in _OWN_FIELDS or _SETTINGS.search(text) or (key in _TOOL_FIELDS and _TOOLS.search(text)):
            yield Trace(source=f"Metadata field {excerpt(name)}", text=excerpt(text), declares="generated")
