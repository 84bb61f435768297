"""The workbench's routes. docs/workbench.md describes each."""

import asyncio
import json
import logging
import socket
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mice_allennlp.common.errors import MiceError, describe
from mice_allennlp.common.extras import extra
from mice_allennlp.common.json_values import as_json
from mice_allennlp.explainer import Explainer
from mice_allennlp.reports.page import environment
from mice_allennlp.workbench import guard, questions
from mice_allennlp.workbench.model_thread import Busy, ModelThread
from mice_allennlp.workbench.review import Review, card

logger = logging.getLogger(__name__)

MOST_BYTES = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_STATIC = Path(__file__).with_name("static")
_NO_TOKEN = (
    "the token is missing or wrong. Open the whole address that mice-serve printed, or send its "
    'token in the header "Authorization: Bearer TOKEN".'
)
_Handler = Callable[[Any], Awaitable[Any]]


class _TooLarge(MiceError):
    pass


class Workbench:
    """Making one takes the port, so that a clash shows before the models load."""

    def __init__(self, host: str, port: int) -> None:
        self._uvicorn = extra("uvicorn", "serve")
        self._response = extra("starlette.responses", "serve").Response
        self.token, self._is_local = guard.chosen_token(), guard.is_loopback(host)
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except (OSError, OverflowError) as error:
            raise MiceError(
                f"cannot listen at {host}, port {port} ({describe(error)}). Pass another --port."
            ) from None
        name = (
            socket.gethostname()
            if host in ("0.0.0.0", "::")
            else f"[{host}]"
            if ":" in host
            else host
        )
        # A browser sends the part after the # to no server, so no proxy's log gets the token.
        self.url = f"http://{name}:{self._socket.getsockname()[1]}/#token={quote(self.token, '')}"

    def server(
        self, explainer: Explainer, title: str, review: Review | None, timeout: float
    ) -> Any:
        from starlette.applications import Starlette
        from starlette.routing import Route

        self.explainer, self.review, self.thread = explainer, review, ModelThread(timeout)
        self._about = {**questions.description(explainer), "title": title}
        routes: list[tuple[str, str, Any]] = [
            ("GET", "/api/model", self._model),
            ("GET", "/api/status", self._status),
            ("POST", "/api/score", partial(self._ask, questions.scoring, True)),
            ("POST", "/api/words", partial(self._ask, questions.ranking, True)),
            ("POST", "/api/explain", self._explain),
            *(
                (method, "/api/edits/{number:int}", self._edit)
                for method in ("GET", "POST")
                if review
            ),
        ]
        api = [Route(path, self._guarded(handle), methods=[verb]) for verb, path, handle in routes]
        # The page's own files are the same for every run, and its script is what sends the token.
        page = [
            Route(path, self._guarded(partial(self._file, *file), is_public=True))
            for path, file in _files().items()
        ]
        config = self._uvicorn.Config(
            Starlette(routes=api + page),
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=1,
            lifespan="off",
            ws="none",
        )
        return self._uvicorn.Server(config)

    def serve(self, server: Any) -> None:
        server.run([self._socket])

    def _guarded(self, handle: _Handler, is_public: bool = False) -> _Handler:
        async def guarded(request: Any) -> Any:
            if refused := guard.refusal(request.headers, self._is_local):
                return self._json({"error": refused[1]}, refused[0])
            if not (is_public or guard.has_token(request.headers, self.token)):
                return self._json({"error": _NO_TOKEN}, 401)
            try:
                answer = await handle(request)
            except MiceError as error:
                return self._json(
                    {"error": str(error)}, {Busy: 503, _TooLarge: 413}.get(type(error), 400)
                )
            except Exception as error:
                logger.info("A request failed", exc_info=True)
                return self._json({"error": describe(error)}, 500)
            return answer if isinstance(answer, self._response) else self._json(answer)

        return guarded

    def _json(self, value: Any, status: int = 200) -> Any:
        return self._response(json.dumps(as_json(value)), status, _HEADERS, "application/json")

    async def _file(self, text: str, kind: str, request: Any) -> Any:
        return self._response(text, 200, _HEADERS, kind)

    async def _model(self, request: Any) -> dict[str, Any]:
        return {**self._about, "run": self.review and self.review.overview()}

    async def _status(self, request: Any) -> dict[str, Any]:
        search = self.thread.search
        return {
            "searching": bool(search),
            "batches": search.batches if search else 0,
            "waiting": self.thread.waiting,
        }

    async def _explain(self, request: Any) -> dict[str, Any]:
        record = await self._ask(questions.explaining, False, request)
        return {
            **vars(record),
            **({"html": card(record)} if "html" in request.query_params else {}),
        }

    async def _ask(self, question: Callable, is_quick: bool, request: Any) -> Any:
        job = self.thread.submit(question(self.explainer, await _body(request)), is_quick)
        # With the body read, the next message can only say that the client has gone.
        done, gone = asyncio.wrap_future(job.future), asyncio.ensure_future(request.receive())
        try:
            await asyncio.wait([done, gone], return_when=asyncio.FIRST_COMPLETED)
            if not done.done():
                raise MiceError("it was cancelled.")
            return done.result()
        finally:
            gone.cancel()
            self.thread.cancel(job)

    async def _edit(self, request: Any) -> dict[str, Any]:
        assert self.review
        if request.method == "POST":
            self.review.decide(request.path_params["number"], await _body(request))
        return self.review.edit(request.path_params["number"])


async def _body(request: Any) -> dict[str, Any]:
    data, too_large = b"", _TooLarge(f"a request may have {MOST_BYTES:,} bytes. Shorten the text.")
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise too_large
    async for chunk in request.stream():
        if len(data := data + chunk) > MOST_BYTES:
            raise too_large
    try:
        body = json.loads(data)
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise MiceError('the request is not a JSON object. Send {"row": {"text": "..."}}.')
    return body


def _files() -> dict[str, tuple[str, str]]:
    """The page, with the report's look and its folding."""

    def text(name: str) -> str:
        own = _STATIC / name
        return own.read_text("utf-8") if own.exists() else environment().get_template(name).render()

    kinds = {"css": "text/css", "js": "text/javascript"}
    names = [
        "report.css",
        "folds.js",
        *(file.name for file in _STATIC.iterdir() if file.suffix[1:] in kinds),
    ]
    return {
        "/": (text("index.html"), "text/html"),
        **{f"/{n}": (text(n), kinds[n.rpartition(".")[2]]) for n in names},
    }
