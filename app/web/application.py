"""The web application, put together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from skimcoat import __version__
from skimcoat.app.services.predictions import Predictor
from skimcoat.app.settings import Settings
from skimcoat.app.store.database import Database
from skimcoat.app.web import api, pages, problems
from skimcoat.app.web.access import API, Parts
from skimcoat.app.web.guards import Guards


def create_app(settings: Settings, database: Database) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with Predictor(database) as predictor, Predictor(database) as parser:
            app.state.parts = Parts(settings, database, predictor, parser)
            yield

    app = FastAPI(title="Skimcoat", version=__version__, lifespan=lifespan, docs_url=None, redoc_url=None)
    app.add_middleware(Guards, settings=settings)
    problems.install(app)
    app.include_router(api.router, prefix=API)
    app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(packages=[("skimcoat", "static")], follow_symlink=True))

    @app.get("/healthz", tags=["Service"])
    async def health() -> dict[str, str]:
        """Answers while the web process runs. Needs no token."""
        return {"status": "ok"}

    return app
