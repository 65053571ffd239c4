"""The calls."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Annotated, Any

import msgspec
from fastapi import FastAPI, HTTPException, Path, Query, Response

from kgstore.service import answers, limits, messages
from kgstore.service.failures import PlainRoute
from kgstore.service.rescoring import rescored
from kgstore.service.workers import Line, Worker
from reopt.data.labels import Labels
from reopt.model.model import Model
from reopt.model.stored.schema import VERSION

_MOST_IN_A_FRAME = 1000
"""So many boxes take less time than a frame could spare, and are re-scored without a change of thread."""

Rows = list[dict[str, Any]]
NameInPath = Annotated[str, Path(max_length=limits.MAX_NAME_LENGTH)]
NameInQuery = Annotated[str, Query(min_length=1, max_length=limits.MAX_NAME_LENGTH)]
Limit = Annotated[int, Query(ge=1, le=limits.MAX_ROWS)]


def new_app(models: Mapping[str, Model], uri: str | None) -> FastAPI:
    """The service for these models, and for the store at `uri` or the managed one."""
    walks = Worker(Line("walks", limits.MAX_WAITING_WALKS), uri)
    lookups = Worker(Line("lookups", limits.MAX_WAITING_LOOKUPS), uri)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        walks.stop()
        lookups.stop()

    app = FastAPI(
        title="kgstore",
        version=version("kgstore"),
        lifespan=lifespan,
        responses={status: {"model": messages.Problem} for status in ("4XX", 503)},
        # FastAPI's pages for people load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
    )
    app.router.route_class = PlainRoute
    _add_models(app, models)
    _add_store(app, walks, lookups)
    return app


def _json(content: bytes) -> Response:
    return Response(content, media_type="application/json")


def _ids(labels: Labels) -> dict[str, int]:
    return dict(zip(labels.names, labels.ids, strict=True))


def _add_models(app: FastAPI, models: Mapping[str, Model]) -> None:
    batches, thread = Line("batches", limits.MAX_WAITING_BATCHES), ThreadPoolExecutor(1)

    @app.post("/models/{name}/rescore", response_model=messages.Rescored)
    async def rescore(name: NameInPath, call: messages.RescoreCall) -> Response:
        """Apply a loaded model to COCO results."""
        if name not in models:
            cure = "`kgstore serve --model NAME=FILE` loads one."
            raise HTTPException(404, f"There is no model {name!r}, only {list(models)}. {cure}")

        def answer() -> Response:
            return _json(msgspec.json.encode({"detections": rescored(models[name], call)}))

        given = call.detections
        if sum(map(len, given.values() if isinstance(given, dict) else [given])) <= _MOST_IN_A_FRAME:
            return answer()
        with batches:
            return await asyncio.wrap_future(thread.submit(answer))

    @app.get("/health")
    async def health() -> messages.Health:
        """That the service runs, and its models. It does not ask Neo4j."""
        facts = {
            name: messages.ModelFacts(
                method=model.method,
                labels=_ids(model.labels),
                detectors={each.name: _ids(each.labels) for each in model.detectors},
                needs_sizes=model.needs_sizes,
            )
            for name, model in models.items()
        }
        versions = {"kgstore": app.version, "model format": str(VERSION)}
        return messages.Health(status="ok", versions=versions, models=facts)


def _add_store(app: FastAPI, walks: Worker, lookups: Worker) -> None:
    @app.post("/s", response_model=messages.Matrix)
    async def compute_s(call: messages.SCall) -> Response:
        """S, how well each two labels go together."""
        return _json(await walks.run(answers.s, call))

    @app.get("/s/{name:path}", response_model=messages.Matrix)
    async def saved_s(name: NameInPath) -> Response:
        """An S that `kgstore export-s --save` kept, unless the graph has changed since."""
        return _json(await lookups.run(answers.saved_s, name))

    @app.post("/translate", response_model=Rows)
    async def translate(call: messages.TranslateCall) -> Response:
        """Which of the `to` labels each of the `from` labels is, or is a kind of."""
        return _json(await lookups.run(answers.translate, call))

    @app.post("/prompts", response_model=Rows)
    async def prompts(call: messages.PromptsCall) -> Response:
        """What to ask an open-vocabulary detector for."""
        return _json(await lookups.run(answers.prompts, call))

    @app.get("/neighbors/{term:path}", response_model=Rows)
    async def neighbors(term: NameInPath, limit: Limit = 5) -> Response:
        """A concept's strongest facts of each relation."""
        return _json(await lookups.run(answers.neighbors, term, limit))

    @app.get("/why", response_model=Rows)
    async def why(a: NameInQuery, b: NameInQuery, limit: Limit = 10) -> Response:
        """The strongest paths between two terms."""
        return _json(await lookups.run(answers.why, a, b, limit))
