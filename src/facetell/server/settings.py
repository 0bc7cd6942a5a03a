"""How the server is set up, and the setups that it refuses."""

import ipaddress
from dataclasses import dataclass, field

from facetell.errors import SettingError
from facetell.workers import PATIENCE, cores


def address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """None for a name."""
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return number.is_loopback if (number := address(host)) else host.lower() == "localhost"


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    port: int = 8000
    model: str = "default"
    token: str | None = field(default=None, repr=False)
    names: tuple[str, ...] = ()
    """Host names that the server answers to, besides its own."""
    max_upload: int = 2_000_000_000
    """Bytes."""
    queue: int = 32
    """Files that may be arriving, waiting or being scanned at once."""
    workers: int = field(default_factory=lambda: min(max(cores(), 2), 4))
    """At least two by default, so that a long video does not hold up every photo."""
    patience: float = PATIENCE
    """Seconds for which an upload or a decoder may stall."""

    def __post_init__(self) -> None:
        if self.token and not all("!" <= character <= "~" for character in self.token):
            raise SettingError("The token must be ASCII without spaces, so that it fits in a header.")
        if not self.token and (self.names or not is_loopback(self.host)):
            raise SettingError(
                f"Other machines could reach the server at {(*self.names, self.host)[0]!r}, so it needs a token. "
                "Set FACETELL_TOKEN to a long random text, or pass --token."
            )
