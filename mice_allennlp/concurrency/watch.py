"""What the caller of a row's search can see of it, and how it can stop it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from mice_allennlp.concurrency.deadline import Deadline, Result, Stopped

__all__ = ["Step", "Stopped", "Watch"]


class Step(NamedTuple):
    """An edit that a search has just scored: its best so far, or one with a new sentence."""

    edit: Any  # an `Edit`
    contrast_label: str
    probability: float
    flips: bool


@dataclass
class Watch(Deadline):
    """
    One row's search, from outside. Its clock starts when it is made.

        watch = Watch(timeout=60, on_step=lambda step: print(step.probability, step.edit.text))
        explainer.explain("The acting is wonderful.", watch=watch)

    # Parameters

    timeout : in seconds; 0 is none.
    on_step : gets each `Step` as it arrives, on the search's thread.
    lock : is held during each call of the predictor, where rows on several threads share one.
    may_hang : whether a call of the predictor may never return.
    """

    on_step: Callable[[Step], None] | None = None
    lock: AbstractContextManager = field(default_factory=nullcontext)
    may_hang: bool = False

    def begin_row(self, timeout: float, may_hang: bool) -> None:
        self.limit_row(timeout)
        self.may_hang = may_hang

    def check(self) -> None:
        """A search calls this before it asks any model."""
        self.raise_if_over()

    def report(self, step: Step) -> None:
        if self.on_step:
            self.on_step(step)

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """The way to the predictor: `function(*arguments)`, after a check."""
        self.check()
        call = partial(function, *arguments)
        with self.lock:
            return self.enforced(call) if self.may_hang else call()
