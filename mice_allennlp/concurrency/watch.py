"""What the caller of a row's search can see of it, and how it can stop it."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from threading import Thread
from typing import Any, NamedTuple, TypeVar

from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError

Result = TypeVar("Result")


class Stopped(MiceError):
    """The search was cancelled, or its time is up."""


class Step(NamedTuple):
    """An edit that a search has just scored: its best so far, or one with a new sentence."""

    edit: Any  # an `Edit`
    contrast_label: str
    probability: float
    flips: bool


@dataclass
class Watch:
    """
    One row's search, from outside. Its clock starts when it is made.

        watch = Watch(timeout=60, on_step=lambda step: print(step.probability, step.edit.text))
        explainer.explain("The acting is wonderful.", watch=watch)

    # Parameters

    timeout : in seconds; 0 is none.
    on_step : gets each `Step` as it arrives, on the search's thread.
    on_check : is called between two passes of a model, and may use the models itself.
    lock : is held during each call of the predictor, where rows on several threads share one.
    may_hang : whether a call of the predictor may never return. Each then gets a thread of its
        own, which is left behind when the time is up.
    """

    timeout: float = 0
    on_step: Callable[[Step], None] | None = None
    on_check: Callable[[], None] | None = None
    lock: AbstractContextManager = field(default_factory=nullcontext)
    may_hang: bool = False
    started: float = field(default_factory=time.perf_counter)
    is_cancelled: bool = False
    _row_timeout: float = field(default=0, init=False)
    _row_started: float = field(default=0, init=False)  # in `seconds`

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def begin_row(self, timeout: float, may_hang: bool) -> None:
        """The row's own limit counts from now, and holds beside the watch's."""
        self._row_timeout, self._row_started, self.may_hang = timeout, self.seconds, may_hang

    def cancel(self) -> None:
        """From any thread. The search raises `Stopped` at its next check."""
        self.is_cancelled = True

    def check(self) -> None:
        """A search calls this before it asks any model."""
        if self.on_check:
            self.on_check()
        self._raise_if_over()

    def untimed(self, load: Callable[[], Result]) -> Result:
        """For loading a model, whose time is no row's."""
        before = time.perf_counter()
        try:
            return load()
        finally:
            self.started += time.perf_counter() - before

    def report(self, step: Step) -> None:
        if self.on_step:
            self.on_step(step)

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """The way to the predictor: `function(*arguments)`, after a check."""
        self.check()
        with self.lock:
            if not (self.may_hang and (self.timeout or self._row_timeout)):
                return function(*arguments)
            outcome: Future[Result] = Future()
            # A daemon, since Python would wait for an executor's thread at exit.
            Thread(target=_settle, args=(outcome, function, arguments), daemon=True).start()
            while not wait([outcome], 0.1).done:
                self._raise_if_over()
            return outcome.result()

    def _raise_if_over(self) -> None:
        if self.is_cancelled:
            raise Stopped("it was cancelled.")
        for limit, since in ((self.timeout, 0), (self._row_timeout, self._row_started)):
            if 0 < limit < self.seconds - since:
                raise Stopped(
                    f"the row took more than {limit:g} seconds. "
                    f"Raise {either('--row-timeout', 'row_timeout')}, and run it again."
                )


def _settle(outcome: Future, function: Callable, arguments: tuple) -> None:
    try:
        outcome.set_result(function(*arguments))
    except BaseException as error:
        outcome.set_exception(error)
