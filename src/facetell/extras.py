"""The optional parts of the install."""

from importlib.util import find_spec

from facetell.errors import SettingError

_PACKAGES = {
    "train": ("torch", "lightning", "timm", "onnxscript", "sklearn"),
    "serve": ("fastapi", "uvicorn", "python_multipart"),
    "cluster": ("ray", "pyarrow"),
}


def require(extra: str, feature: str) -> None:
    if not all(map(find_spec, _PACKAGES[extra])):
        raise SettingError(
            f"{feature} needs facetell's `{extra}` extra. In its checkout: pip install '.[{extra}]'"
        )
