"""The web application, put together."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager

from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from skimcoat import __version__
from skimcoat.app.services.single_sign_on.provider import Provider
from skimcoat.app.services.training.predictions import Predictor
from skimcoat.app.settings import Settings
from skimcoat.app.store.database import Database
from skimcoat.app.web import api, operations, pages, problems
from skimcoat.app.web.access import API, Parts
from skimcoat.app.web.guards import Guards
from skimcoat.app.web.idempotency import Idempotency
from skimcoat.app.web.metrics import Metrics
from skimcoat.app.web.static_files import OwnFiles
from skimcoat.app.web.storable import check_request
from skimcoat.app.web.watching import Watching
from skimcoat.models.tasks import TASKS
from skimcoat.models.tasks.editor import folder_url
from skimcoat.selection.processes import ProcessPool

_THREADS = 40
"""For `asyncio.to_thread`. They wait for locks, so they must far outnumber the cores."""


def create_app(
    settings: Settings, database: Database, new_executor: Callable[[], Executor] = lambda: ProcessPool(1)
) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
        with new_executor() as predicting, new_executor() as parsing:
            predictor, parser = Predictor(database, predicting), Predictor(database, parsing)
            provider = Provider(settings) if settings.oidc_issuer else None
            app.state.parts = Parts(settings, database, predictor, parser, new_executor, provider)
            yield

    app = FastAPI(
        title="Skimcoat",
        version=__version__,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        dependencies=[Depends(check_request)],
    )
    problems.install(app)
    app.add_middleware(Idempotency, handlers=app.exception_handlers)
    app.add_middleware(Guards, settings=settings)
    app.state.metrics = Metrics(database)
    app.add_middleware(Watching, metrics=app.state.metrics)
    app.include_router(api.router, prefix=API, responses={"4XX": api.REFUSAL})
    app.include_router(operations.router)
    app.include_router(pages.router, include_in_schema=False)
    for editor in (task.editor for task in TASKS.values() if task.editor.folder):
        app.mount(folder_url(editor.task), StaticFiles(directory=editor.folder, check_dir=False))
    app.mount("/static", OwnFiles())
    return app
