"""When work must stop: once it is cancelled, or its time is up."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from threading import Thread
from typing import TypeVar

from mice_allennlp.messages.advice import either
from mice_allennlp.messages.errors import MiceError

Result = TypeVar("Result")


class Stopped(MiceError):
    """The search was cancelled, or its time is up."""


@dataclass
class Deadline:
    """Its clock starts when it is made. `timeout` is in seconds; 0 is none."""

    timeout: float = 0
    started: float = field(default_factory=time.perf_counter, init=False)
    is_cancelled: bool = field(default=False, init=False)
    _row_timeout: float = field(default=0, init=False)
    _row_started: float = field(default=0, init=False)  # in `seconds`

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def limit_row(self, timeout: float) -> None:
        """A second limit, which counts from now."""
        self._row_timeout, self._row_started = timeout, self.seconds

    def untimed(self, load: Callable[[], Result]) -> Result:
        """For loading a model, whose time is no row's."""
        before = time.perf_counter()
        try:
            return load()
        finally:
            self.started += time.perf_counter() - before

    def cancel(self) -> None:
        """From any thread. The search raises `Stopped` at its next check."""
        self.is_cancelled = True

    def raise_if_over(self) -> None:
        if self.is_cancelled:
            raise Stopped("it was cancelled.")
        for limit, since in ((self.timeout, 0), (self._row_timeout, self._row_started)):
            if 0 < limit < self.seconds - since:
                raise Stopped(
                    f"the row took more than {limit:g} seconds. "
                    f"Raise {either('--row-timeout', 'row_timeout')}, and run it again."
                )

    def enforced(self, call: Callable[[], Result]) -> Result:
        """For a call that may never return. It gets a thread, which can be left behind."""
        if not (self.timeout or self._row_timeout):
            return call()
        outcome: Future[Result] = Future()

        def settle() -> None:
            try:
                outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)

        Thread(target=settle, daemon=True).start()  # At exit, Python would wait for an executor's.
        while not wait([outcome], 0.1).done:
            self.raise_if_over()
        return outcome.result()
