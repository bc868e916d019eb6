"""The web application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware

from nextpoint.app.api import (
    campaigns,
    events,
    insight,
    measurements,
    models,
    operations,
    session,
    studies,
    suggestions,
    tokens,
    trainings,
    watching,
)
from nextpoint.app.api.access import Access, Gate
from nextpoint.app.api.openapi import complete_schema
from nextpoint.app.api.pages import serve_pages
from nextpoint.app.api.problems import handle_problems
from nextpoint.app.api.roles import authorise
from nextpoint.app.api.tracing import Tracing
from nextpoint.app.service.backend import Backend
from nextpoint.app.service.campaigns import resume_work
from nextpoint.app.service.suggesting import Desk
from nextpoint.app.service.tokens import Keyring
from nextpoint.app.service.watching import Gallery
from nextpoint.app.store.database import Database


def create_app(database: Database, access: Access) -> FastAPI:
    keyring = Keyring(database, access.token)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.backend = backend = Backend(database)
        app.state.desk = Desk(backend)
        app.state.gallery = Gallery(backend)
        backend.start(resume_work(backend))
        backend.start(keyring.follow_replicas())
        yield
        await backend.close()

    app = FastAPI(
        title="nextpoint",
        summary="Instruments post measurements and get the next points to measure.",
        version=version("nextpoint"),
        lifespan=lifespan,
        dependencies=[Depends(authorise)],
        redirect_slashes=False,  # A redirect would lose the prefix of a proxy.
        docs_url=None,
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    # Routes are tried in order, so the loop's come first.
    for resource in (
        measurements,
        suggestions,
        campaigns,
        models,
        trainings,
        insight,
        studies,
        events,
        watching,
        session,
        tokens,
        operations,
    ):
        app.include_router(resource.router)
    serve_pages(app)
    app.state.access, app.state.keyring = access, keyring
    app.add_middleware(Gate, access=access, keyring=keyring)
    if access.origins:  # Outside the gate, since a browser's preflight carries no token.
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Content-Disposition", "Retry-After", "X-Request-ID"],
        )
    app.add_middleware(Tracing)
    handle_problems(app)
    complete_schema(app)
    return app
