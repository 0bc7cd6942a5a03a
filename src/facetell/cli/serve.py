"""`facetell serve`."""

import signal
from typing import Annotated

import typer

from facetell.extras import require


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    model: Annotated[str, typer.Option(metavar="NAME|FOLDER", help="The model to judge with.")] = "default",
    token: Annotated[
        str | None, typer.Option(envvar="FACETELL_TOKEN", help="What clients must send as a bearer token.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Also answer to this host name. Needs a token.")
    ] = None,
    max_upload_mb: Annotated[int, typer.Option(min=1, help="The largest file that is taken.")] = 2000,
    queue: Annotated[int, typer.Option(min=1, help="How many files may wait or be scanned at once.")] = 32,
    workers: Annotated[
        int | None, typer.Option(min=1, help="How many are scanned at once. By default 2 to 4, by cores.")
    ] = None,
) -> None:
    """Serve a page to drop files on, and an HTTP API."""
    require("serve", "The server")
    from facetell.server.settings import Settings

    names = tuple(allow_host or ())
    settings = Settings(
        host, port, model, token, names, max_upload_mb * 10**6, queue, workers or Settings().workers
    )
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        # Closing the terminal must delete the uploads too.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    from facetell.server import app

    app.serve(settings, lambda url: print(f"facetell is at {url} (Ctrl-C stops it)", flush=True))
