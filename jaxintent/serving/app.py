"""The HTTP routes, with their authentication and error responses."""

import asyncio
import hmac
import json
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import wraps
from importlib.metadata import version
from typing import Any, NamedTuple

import orjson
import prometheus_client as prometheus
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, ValidationError
from starlette.requests import ClientDisconnect

from jaxintent.errors import InputError
from jaxintent.io.pages import render_page
from jaxintent.serving import schemas
from jaxintent.serving.batcher import Batcher, QueueFullError
from jaxintent.serving.meters import Meters
from jaxintent.serving.payloads import Intents, PayloadTooLargeError
from jaxintent.serving.served import ServedModel, log
from jaxintent.text.examples import check_text

Route = Callable[[Request], Awaitable[Any]]

MAX_BODY_BYTES = 1 << 20
QUEUE_TEXTS = 2000
_BODY_SECONDS, _WATCH_SECONDS = 20, 0.5


class _ParseOptions(NamedTuple):
    """Requests with equal options can share a call of the model."""

    intents: Intents
    expect: tuple[str, ...]
    now: str | None
    timezone: str | None


class RefusedError(Exception):
    """Refuses a request. Its arguments are the HTTP status and the message."""


def create_app(served: ServedModel, token: str | None = None, queue: int = QUEUE_TEXTS) -> FastAPI:
    """With a `token`, the parse, status and metrics routes require it."""

    def parse(texts: list[str], options: _ParseOptions) -> list[orjson.Fragment]:
        predictions = served.current.model.parse(texts, **options._asdict())
        meters.count_batch(predictions)
        # Serialised batch by batch, since a whole large reply would block the event loop.
        return [orjson.Fragment(orjson.dumps(p.to_dict())) for p in predictions]

    batcher = Batcher(parse, queue)
    meters, release = Meters(lambda: sum(batcher.admitted)), version("jaxintent")

    async def watch() -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            if (loaded := await asyncio.to_thread(served.refresh)) is not None:
                meters.reloads.labels("loaded" if loaded else "failed").inc()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        watcher = asyncio.create_task(watch())
        yield
        watcher.cancel()

    def answering(route: Route) -> Route:
        @wraps(route)
        async def answer(request: Request) -> Response:
            started, response = time.perf_counter(), await _response(route, request)
            meters.count_request(
                route.__name__, response.status_code, time.perf_counter() - started
            )
            return response

        return answer

    async def answers(request: Request, texts: list[str], body: schemas.Options) -> list[Any]:
        payloads = served.current.payloads
        intents = None if body.intents is None else frozenset(body.intents)
        expect, buttons = tuple(body.expect or ()), payloads.read(texts, intents)
        options = _ParseOptions(payloads.for_model(intents), expect, body.now, body.timezone)
        plain = [text for text, button in zip(texts, buttons, strict=True) if not button]
        parsed = iter(await _while_connected(request, batcher.submit(plain, options)))
        return [button.to_dict() if button else next(parsed) for button in buttons]

    # FastAPI's documentation pages are off, because they load scripts from another host.
    app = FastAPI(
        title="jaxintent", version=release, lifespan=lifespan, docs_url=None, redoc_url=None
    )
    page = render_page("try.html", title="jaxintent", needs_token=bool(token))

    @app.post("/model/parse", **schemas.documented(schemas.ParseRequest, schemas.Prediction))
    @answering
    async def parse_one(request: Request) -> Any:
        body = await _body(request, schemas.ParseRequest, token)
        return (await answers(request, [body.text], body))[0]

    batch_answer = list[schemas.Prediction | schemas.Error]

    @app.post("/model/parse/batch", **schemas.documented(schemas.BatchRequest, batch_answer))
    @answering
    async def parse_batch(request: Request) -> Any:
        """An answer for each text, in order. A text that is refused gets an error in its place."""
        body = await _body(request, schemas.BatchRequest, token)
        errors = [_fault(text, f"texts[{number}]") for number, text in enumerate(body.texts)]
        good = [text for text, error in zip(body.texts, errors, strict=True) if not error]
        parsed = iter(await answers(request, good, body))
        return [error or next(parsed) for error in errors]

    @app.get("/status")
    @answering
    async def status(request: Request) -> Any:
        _authorise(request, token)
        model, name, _ = served.current
        about = {"model": model.kind, "intents": model.classes_.astype(str).tolist()}
        rasa = {"model_file": served.folder.name, "model_id": name, "num_active_training_jobs": 0}
        return rasa | about

    @app.get("/metrics")
    @answering
    async def metrics(request: Request) -> Any:
        _authorise(request, token)
        text = prometheus.generate_latest(meters.registry)
        return Response(text, media_type=prometheus.CONTENT_TYPE_LATEST)

    @app.get("/version")
    async def versions() -> dict[str, str]:
        return {"version": release, "minimum_compatible_version": "0.1.0"}

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.get("/ready")
    async def ready() -> Response:
        """Gives 503 while a queue is full. The port opens only once the model is compiled."""
        return _busy() if max(batcher.admitted) >= queue else _json({"status": "ready"})

    @app.get("/", include_in_schema=False)
    async def try_page() -> HTMLResponse:
        return HTMLResponse(page, headers={"X-Frame-Options": "DENY"})

    return app


async def _response(route: Route, request: Request) -> Response:
    try:
        result = await route(request)
        return result if isinstance(result, Response) else _json(result)
    except RefusedError as refusal:
        status, message = refusal.args
        asks = {"WWW-Authenticate": "Bearer"} if status == 401 else None
        return _json({"error": message}, status, asks)
    except InputError as error:
        return _json({"error": str(error)}, 400)
    except PayloadTooLargeError as error:
        return _json({"error": str(error)}, 413)
    except QueueFullError:
        return _busy()
    except Exception as error:  # Its message may hold the user's text, so it is not logged.
        log.error("A request failed with %s", type(error).__name__)
        return _json({"error": "the server failed on this request"}, 500)


async def _while_connected[T](request: Request, work: asyncio.Future[T]) -> T:
    """Waits for the work, and cancels it if the client disconnects first."""
    disconnect = asyncio.ensure_future(request.receive())  # The body has already been read.
    either: list[asyncio.Future[Any]] = [work, disconnect]
    try:
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
    finally:
        disconnect.cancel()
        work.cancel()
    if work.cancelled():
        raise RefusedError(499, "the client closed the connection")
    return work.result()


async def _body[Body: BaseModel](request: Request, kind: type[Body], token: str | None) -> Body:
    data = b""
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            async for chunk in request.stream():
                if len(data := data + chunk) > MAX_BODY_BYTES:
                    raise RefusedError(413, f"the body is over {MAX_BODY_BYTES:,} bytes")
        # orjson would refuse the whole body for one text that is not valid Unicode.
        fields = json.loads(data.decode("utf-8-sig", "surrogateescape"))
    except TimeoutError, ClientDisconnect:
        raise RefusedError(408, "the body did not arrive") from None
    except ValueError, RecursionError:
        fields = None
    _authorise(request, token, fields.get("token") if isinstance(fields, dict) else None)
    if not isinstance(fields, dict):
        raise RefusedError(400, "the body must be a JSON object, in UTF-8")
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        status = 413 if first["type"].endswith("too_long") else 400
        raise RefusedError(status, f"{first['loc'][0]}: {first['msg']}") from None


def _authorise(request: Request, token: str | None, in_body: object = None) -> None:
    if not token:
        return
    scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
    offers = in_body, request.query_params.get("token"), scheme.lower() == "bearer" and bearer
    given = (offer.encode(errors="surrogatepass") for offer in offers if isinstance(offer, str))
    if not any(hmac.compare_digest(offer, token.encode(errors="surrogatepass")) for offer in given):
        raise RefusedError(401, "the token is missing or wrong")


def _fault(text: object, place: str) -> dict[str, str] | None:
    try:
        check_text(text, place)
    except InputError as error:
        return {"error": str(error)}
    return None


def _busy() -> Response:
    return _json({"error": "the queue is full"}, 503, {"Retry-After": "1"})


def _json(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(orjson.dumps(content), status, headers, "application/json")
