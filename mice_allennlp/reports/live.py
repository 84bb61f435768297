"""What a terminal shows of the rows that are still being searched."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm.auto import tqdm

from mice_allennlp.concurrency.watch import Step
from mice_allennlp.messages.steps import waits
from mice_allennlp.text.diffs import printable

_AROUND = 24  # characters before a change


class LiveRows(logging.Handler):
    """
    Two lines under the bar: the smallest flip so far of the oldest row that has one, and what the
    search waits for. They are drawn only at a terminal, and cut to its width.
    """

    def __init__(self) -> None:
        super().__init__()
        self._flips: dict[int, tuple[str, Step]] = {}  # by the row's index, with its name
        self._waits: dict[int | None, str] = {}  # by thread
        self._lines = [
            tqdm(bar_format="{desc}", leave=False, disable=None, dynamic_ncols=True)
            for _ in range(2)
        ]

    @contextmanager
    def shown(self) -> Iterator["LiveRows"]:
        waits.addHandler(self)
        try:
            yield self
        finally:
            waits.removeHandler(self)
            for line in reversed(self._lines):
                line.close()

    def add(self, index: int, name: str, step: Step) -> None:
        known = self._flips.get(index)
        if step.flips and (known is None or step.edit.size < known[1].edit.size):
            self._flips[index] = name, step
            self._draw()

    def finish(self, index: int) -> None:
        self._flips.pop(index, None)
        self._draw()

    def emit(self, record: logging.LogRecord) -> None:
        self._waits[record.thread] = record.getMessage()
        self._draw()

    def _draw(self) -> None:
        with tqdm.get_lock():
            flips, awaited = self._flips.copy(), [*filter(None, self._waits.copy().values())]
            texts = (
                _flip(*flips[min(flips)]) if flips else "",
                f"Waiting for {awaited[0]}" if awaited else "",
            )
            for line, text in zip(self._lines, texts, strict=True):
                line.set_description_str(" ".join(printable(text).split()))


def _flip(name: str, step: Step) -> str:
    text, shown, end = step.edit.original, "", 0
    for change in step.edit.changes:
        before, end = text[end : change.start], change.end
        shown += before if len(before) <= _AROUND else f" …{before[-_AROUND:]}"
        shown += f"[-{change.span.of(text)}-]" * (change.end > change.start)
        shown += f"{{+{change.new}+}}" * bool(change.new)
    return f"[{name}] so far {step.contrast_label} {step.probability:.2f}: {shown}{text[end:]}"
