"""Put the routes together, and listen."""

import socket
from collections.abc import Callable
from contextlib import closing
from typing import Literal

import uvicorn
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, Field

from facetell import __version__
from facetell.errors import SettingError
from facetell.reports.report import helpers
from facetell.server.api import router
from facetell.server.guard import Guard
from facetell.server.jobs import Jobs
from facetell.server.pages import render
from facetell.server.settings import Settings


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    version: str = __version__
    model_version: str
    jobs: int = Field(description="Files that are arriving, waiting or being scanned.")
    capacity: int = Field(description="How many there may be.")


def create_app(jobs: Jobs) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="facetell", version=__version__, docs_url=None, redoc_url=None)
    app.state.jobs = jobs
    app.add_middleware(Guard, settings=jobs.settings)
    app.include_router(router)
    app.mount("/static", StaticFiles(packages=[("facetell.server", "static")]))

    @app.get("/health")
    async def health() -> Health:
        """Whether the server is up, and how busy it is. Needs no token."""
        return Health(model_version=jobs.card.version, jobs=jobs.unfinished, capacity=jobs.settings.queue)

    @app.get("/", response_class=HTMLResponse, include_in_schema=False)
    def page() -> str:
        return render("page.html", settings=jobs.settings, **helpers(jobs.card))

    @app.get("/docs", response_class=HTMLResponse, include_in_schema=False)
    def docs() -> str:
        return render("docs.html", schema=app.openapi())

    return app


def listen(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        raise SettingError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}. "
            "Choose another --port or --host."
        ) from error


def create_server(jobs: Jobs) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(jobs), log_level="warning", ws="none", lifespan="off", timeout_graceful_shutdown=1
    )
    return uvicorn.Server(config)


def serve(settings: Settings, ready: Callable[[str], None] = print) -> None:
    """Serve until interrupted. `ready` hears the page's address once the model is loaded."""
    with listen(settings) as listener, closing(Jobs(settings)) as jobs:
        server = create_server(jobs)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        ready(f"http://{host}:{listener.getsockname()[1]}")
        server.run([listener])
