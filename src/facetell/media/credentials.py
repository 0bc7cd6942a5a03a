"""C2PA Content Credentials, checked without any use of the network."""

import json
import os
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

from facetell.errors import SettingError
from facetell.media.traces import excerpt, source_type
from facetell.results import Credentials, Provenance, Trace

if TYPE_CHECKING:
    import c2pa

_OFFLINE = {
    "verify": {"remote_manifest_fetch": False, "ocsp_fetch": False},
    # No host is allowed, which also stops the look-ups that an identity assertion can ask for.
    "core": {"allowed_network_hosts": []},
}
_SEARCHED = 32 * 2**20
"""A file up to this size is searched for the marks of a manifest, which is quicker than loading the library."""
_MARKS = (b"c2pa", b"jumb", b"dc/terms")  # The last is the namespace of a link to a remote manifest.
_UNTRUSTED = "signingCredential.untrusted"


def _trust_list() -> str:
    return os.environ.get("FACETELL_TRUST_LIST", "")


@cache
def _context(trust_list: str) -> "c2pa.Context":
    import c2pa

    if not trust_list:
        return c2pa.Context.from_dict(_OFFLINE)
    try:
        anchors = Path(trust_list).expanduser().read_text("utf-8-sig")
        if "BEGIN CERTIFICATE" not in anchors:
            raise ValueError("it holds no certificate")
        trust = {"anchors": [{"trust_anchors": anchors, "trust_kind": "manifest"}]}
        return c2pa.Context.from_dict(_OFFLINE | {"trust": trust})
    except (OSError, ValueError, c2pa.C2paError) as error:
        raise SettingError(f"FACETELL_TRUST_LIST must name a PEM file of certificates: {error}.") from error


def check_trust_list() -> None:
    """Raise now, and not at the first signed file, if `$FACETELL_TRUST_LIST` is wrong."""
    if _trust_list() and find_spec("c2pa"):
        _context(_trust_list())


def _may_hold_manifest(file: BinaryIO) -> bool:
    if file.seek(0, os.SEEK_END) > _SEARCHED:
        return True
    file.seek(0)
    content = file.read()
    return any(mark in content for mark in _MARKS)


def read_credentials(file: BinaryIO) -> Provenance:
    """The state of a file's credentials, with what they say of its source as traces."""
    if not find_spec("c2pa"):
        return Provenance(credentials="unchecked")
    if not _may_hold_manifest(file):
        return Provenance(credentials="none")
    import c2pa

    context = _context(_trust_list())
    file.seek(0)
    try:
        # The library goes by the content, and wants a type only for when it recognises none.
        with c2pa.Reader("application/octet-stream", file, context=context) as reader:
            return _summary(json.loads(reader.json()))
    except (c2pa.C2paError.ManifestNotFound, c2pa.C2paError.NotSupported):
        return Provenance(credentials="none")
    except c2pa.C2paError as error:
        if str(error).startswith("Remote"):
            return Provenance(credentials="remote")
        return Provenance(credentials="unchecked", problems=(excerpt(str(error)),))


def _summary(store: dict[str, Any]) -> Provenance:
    manifests, active = store.get("manifests", {}), store.get("active_manifest")
    manifest = manifests.get(active, {})
    codes = [status["code"] for status in store.get("validation_status", ())]
    problems = tuple(dict.fromkeys(excerpt(code) for code in codes if code != _UNTRUSTED))
    states: dict[object, Credentials] = {"Trusted": "trusted", "Valid": "valid"}
    broken: Credentials = "altered" if any(code.endswith(".mismatch") for code in problems) else "invalid"
    signature = manifest.get("signature_info") or {}
    tools = [tool.get("name", "") for tool in manifest.get("claim_generator_info") or ()]
    return Provenance(
        credentials=states.get(store.get("validation_state"), broken),
        signer=excerpt(signature.get("issuer") or signature.get("common_name") or "") or None,
        signed_at=signature.get("time"),
        signed_with=excerpt(", ".join(tools) or manifest.get("claim_generator") or "") or None,
        problems=problems,
        traces=tuple(dict.fromkeys(_sources(manifests, active))),
    )


def _sources(manifests: dict[str, Any], active: str | None) -> Iterator[Trace]:
    """The source types in every manifest. A file is generated whole if it or one of its ancestors is."""
    ancestors: list[str | None] = []
    label = active
    while label in manifests and label not in ancestors:
        ancestors.append(label)
        parents = (i for i in manifests[label].get("ingredients", ()) if i.get("relationship") == "parentOf")
        label = next((parent.get("active_manifest") for parent in parents), None)
    for label, manifest in manifests.items():
        own, parts = manifest.get("assertions"), manifest.get("ingredients")
        for found, whole, direct in ((own, label in ancestors, label == active), (parts, False, False)):
            for value in _source_types(found):
                trace = source_type("Content Credentials" + " of an ingredient" * (not direct), value)
                if trace.declares and not whole:
                    yield trace.model_copy(update={"declares": "partly_generated"})
                elif trace.declares or direct:
                    yield trace


def _source_types(node: object) -> Iterator[str]:
    """Actions, templates and IPTC assertions each keep the source type at their own depth."""
    if isinstance(node, list):
        for child in node:
            yield from _source_types(child)
    elif isinstance(node, dict):
        for key, child in node.items():
            if isinstance(child, str) and key.replace("_", "").lower().endswith("digitalsourcetype"):
                yield child
            else:
                yield from _source_types(child)
