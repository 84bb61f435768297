"""The workbench's routes. docs/commands.md describes each."""

import asyncio
import inspect
import json
import logging
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mice_allennlp.explainer import Explainer
from mice_allennlp.files.json_values import as_json
from mice_allennlp.messages.advice import for_command
from mice_allennlp.messages.errors import MiceError, describe
from mice_allennlp.messages.extras import extra
from mice_allennlp.reports.page import environment
from mice_allennlp.workbench import cards, guard, questions
from mice_allennlp.workbench.model_thread import Job, ModelThread, Unavailable
from mice_allennlp.workbench.questions import Body
from mice_allennlp.workbench.review import Conflict, Review

logger = logging.getLogger(__name__)

MOST_BYTES = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_KINDS = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_NO_TOKEN = (
    "the token is missing or wrong. Open the whole address that mice-serve printed, or send its "
    'token in the header "Authorization: Bearer TOKEN".'
)
_Handler = Callable[[Any, Body], Any]  # of a request and its JSON. It may be a coroutine.


class _TooLarge(MiceError):
    pass


_STATUSES = {Conflict: 409, _TooLarge: 413, Unavailable: 503}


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
        name = f"[{host}]" if ":" in host else host
        if host in ("0.0.0.0", "::"):
            name = socket.gethostname()
        # A browser sends the part after the # to no server, so no proxy's log gets the token.
        self.url = f"http://{name}:{self._socket.getsockname()[1]}/#token={quote(self.token, '')}"

    def server(self, explainer: Explainer, title: str, review: Review | None) -> Any:
        from starlette.applications import Starlette
        from starlette.routing import Route

        self.explainer, self._review, self.thread = explainer, review, ModelThread()
        self._about = {**questions.description(explainer), "title": title}
        if review:
            review.served_labels = explainer.task.labels
        routes: list[tuple[str, str, _Handler]] = [
            ("GET", "model", lambda *_: {**self._about, "run": review and review.overview()}),
            ("GET", "status", self._status),
            ("POST", "score", partial(self._answer, questions.scores, is_quick=True)),
            ("POST", "words", partial(self._answer, questions.words, is_quick=True)),
            ("POST", "explain", self._explain),
            ("GET", "edits", lambda *_: self.review.listing()),
            ("GET", "edits/{number:int}", self._edit),
            ("POST", "edits/{number:int}", self._edit),
            ("POST", "edits/{number:int}/correction", self._correction),
            ("POST", "edits/{number:int}/another", self._another),
            ("POST", "search", lambda _, body: {"edits": self.review.holding(body.get("words"))}),
            ("POST", "export", self._export),
        ]
        api = [Route(f"/api/{path}", self._guarded(f), methods=[verb]) for verb, path, f in routes]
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
        thread = self.thread

        class Server(self._uvicorn.Server):  # type: ignore[name-defined]
            async def shutdown(self, sockets: Any = None) -> None:
                """The searches end first, so that whoever waits for one gets an answer."""
                await asyncio.to_thread(thread.stop)
                await super().shutdown(sockets)

        return Server(config)

    def serve(self, server: Any) -> None:
        server.run([self._socket])

    @property
    def review(self) -> Review:
        if self._review is None:
            raise Conflict("the server has no run to review. Start mice-serve with a RUN_DIR.")
        return self._review

    def _guarded(self, handle: _Handler, is_public: bool = False) -> Callable:
        async def guarded(request: Any) -> Any:
            if refused := guard.refusal(request.headers, self._is_local):
                return self._json({"error": refused[1]}, refused[0])
            if not (is_public or guard.has_token(request.headers, self.token)):
                return self._json({"error": _NO_TOKEN}, 401)
            try:
                answer = handle(request, await _body(request) if request.method == "POST" else {})
                answer = await answer if inspect.isawaitable(answer) else answer
            except MiceError as error:
                status = _STATUSES.get(type(error), 400)
                return self._json({"error": cards.for_the_page(error.wordings)}, status)
            except Exception as error:
                logger.info("A request failed", exc_info=True)
                return self._json({"error": describe(error)}, 500)
            return answer if isinstance(answer, self._response) else self._json(answer)

        return guarded

    def _json(self, value: Any, status: int = 200) -> Any:
        return self._response(json.dumps(as_json(value)), status, _HEADERS, "application/json")

    def _file(self, text: str, kind: str, *_: Any) -> Any:
        return self._response(text, 200, _HEADERS, kind)

    def _status(self, request: Any, body: Body) -> dict[str, Any]:
        """A client that named its search also gets that search's best attempt so far."""
        search, name = self.thread.search, request.query_params.get("search")
        status: dict[str, Any] = {
            "searching": bool(search),
            "batches": search.batches if search else 0,
            "waiting": len(self.thread.waiting(is_quick=False)),
        }
        if search and name and search.name == name:
            best = search.best
            status["attempt"] = best and cards.diff(best.edit)
            status["flips"] = bool(best and best.flips)
            status["loading"] = self.thread.loading() if search.is_loading else None
        return status

    async def _explain(self, request: Any, body: Body) -> dict[str, Any]:
        record = await self._answer(questions.explained, request, body)
        return {**vars(record), **(cards.answer(record) if "html" in request.query_params else {})}

    def _edit(self, request: Any, body: Body) -> dict[str, Any]:
        number = request.path_params["number"]
        if request.method == "POST":
            self.review.decide(number, body)
        edit = self.review.edit(number, request.query_params.get("key"))
        return {**edit, "row": questions.row_of(self._about, self.review.at(number).record)}

    async def _correction(self, request: Any, body: Body) -> dict[str, Any]:
        edit = self.review.at(request.path_params["number"], body.get("key"))
        asked = partial(questions.corrected, self._about, edit.record)
        record = await self._answer(asked, request, body, is_quick=True)
        if (text := self.review.decisions.on(edit.record).text) and text == record.edited:
            edit.scored[text] = record
        return {**vars(record), "html": cards.card(record)}

    async def _another(self, request: Any, body: Body) -> dict[str, Any]:
        edit = self.review.at(request.path_params["number"], body.get("key"))
        asked = partial(questions.another, self._about, edit.record)
        return {"text": await self._answer(asked, request, body)}

    def _export(self, request: Any, body: Body) -> Any:
        data, done = self.review.exported(body)
        notices = json.dumps([for_command(each) for each in done.notices])
        headers = {**_HEADERS, "X-Rows": str(done.rows), "X-Notices": notices}
        return self._response(data, 200, headers, "application/octet-stream")

    async def _answer(
        self, question: Callable, request: Any, body: Body, is_quick: bool = False
    ) -> Any:
        work = partial(question, self.explainer, body)
        job = Job(work, request.query_params.get("search"), is_quick, self.thread)
        job.begin_row(self.explainer.row_timeout, self.explainer.new_watch().may_hang)
        # With the body read, the next message can only say that the client has gone.
        done, gone = asyncio.wrap_future(job.future), asyncio.ensure_future(request.receive())
        done.add_done_callback(asyncio.Future.exception)  # Or a cancelled job's error is logged.
        try:
            with self.thread.running(job):
                await asyncio.wait([done, gone], return_when=asyncio.FIRST_COMPLETED)
        finally:
            gone.cancel()
        if not done.done():
            raise MiceError("it was cancelled.")
        return done.result()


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
    """The page's files by their paths, with the report's look and its folding."""
    own = Path(__file__).with_name("static").iterdir()
    texts = {file.name: file.read_text("utf-8") for file in own if file.suffix[1:] in _KINDS}
    texts |= {
        name: environment().get_template(name).render() for name in ("report.css", "folds.js")
    }
    return {
        f"/{name.removesuffix('index.html')}": (text, _KINDS[name.rpartition(".")[2]])
        for name, text in texts.items()
    }
