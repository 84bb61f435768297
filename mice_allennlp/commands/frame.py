"""What a subcommand does around its work: quiet logs, plain errors, and the right exit status."""

import gc
import logging
import signal
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import reload
from io import TextIOWrapper
from logging.handlers import MemoryHandler
from pathlib import Path
from typing import Any, NoReturn

from tqdm import tqdm

from mice_allennlp.files.paths import without_folders
from mice_allennlp.findings.worst import Worst
from mice_allennlp.messages import steps
from mice_allennlp.messages.advice import for_command
from mice_allennlp.messages.errors import MiceError
from mice_allennlp.text.diffs import printable

logger = logging.getLogger(__name__)

_RESUME = "Finished rows are saved: run the same command{} to resume."


class _Terminated(KeyboardInterrupt):
    """SIGTERM. AllenNLP raises an ordinary exception, which could pass for one row's failure."""


def _terminate(*_: Any) -> NoReturn:
    raise _Terminated


class _Notices(logging.Handler):
    """Our own warnings, as plain lines that leave a progress bar whole."""

    def emit(self, record: logging.LogRecord) -> None:
        is_watched_step = record.name == steps.logger.name and sys.stderr.isatty()
        is_warning = record.name.startswith("mice_allennlp") and record.levelno >= logging.WARNING
        if is_warning or is_watched_step:
            message = for_command(getattr(record, "wordings", record.getMessage()))
            tqdm.write(printable(message), file=sys.stderr)


class _Shareable(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_folders(super().format(record))


class Log(MemoryHandler):
    """Everything else. It is held back until the run has a folder to write it in."""

    def write_to(self, path: Path | str) -> None:
        target = logging.FileHandler(path, encoding="utf-8", errors="backslashreplace")
        target.setFormatter(_Shareable("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        self.setTarget(target)
        self.flush()


@contextmanager
def command_frame(resumable: bool = True, models: bool = True) -> Iterator[Log]:
    advice = _RESUME.format(", less --force," * ("--force" in sys.argv)) if resumable else ""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):  # On Windows, a pipe's own encoding has no arrow.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, _terminate)
    with _quiet() as log:
        try:
            if models:
                _import_libraries()
            yield log
        except MiceError as error:
            logger.info("The command failed", exc_info=True)
            _stop(f"Error: {error.wordings}", 1)
        except BrokenPipeError:
            _stop(f"Stopped: the output was closed. {advice}", 141)
        except OSError as error:
            logger.info("The command failed", exc_info=True)
            place = f"{error.filename}: " if error.filename else ""
            fix = "Check the path, its permissions and the free space."
            _stop(f"Error: {place}{error.strerror or error}. {fix} {advice}", 1)
        except KeyboardInterrupt as stop:
            _stop(f"Stopped. {advice}", 143 if isinstance(stop, _Terminated) else 130)


def _import_libraries() -> None:
    if "mice_allennlp.api" not in sys.modules:  # The launcher has left `__init__.py` for later.
        steps.announce("Importing torch, transformers and AllenNLP")
        gc.disable()
        reload(sys.modules["mice_allennlp"])
    gc.freeze()  # Their millions of objects stay, so no later collection need look at them.
    gc.enable()
    import transformers

    from mice_allennlp.classifiers.packages import import_own_plugins

    import_own_plugins()
    for name in ("transformers", "huggingface_hub"):
        library = logging.getLogger(name)
        library.handlers, library.propagate = [], True
    if hasattr(transformers.logging, "set_tqdm_hook"):
        transformers.logging.set_tqdm_hook(_without_bar)


def fail_above(limit: float | None, measure: Callable[[], Worst]) -> None:
    """If there is a limit, ends with status 3 unless there is a rate and it is within that."""
    try:
        if limit is not None and (worst := measure()).rate > limit:
            _stop(f"Failed: {worst.what} is {worst.rate:.3f}, above {limit:g}. {worst.advice}", 3)
    except MiceError as error:
        _stop(f"Failed: {error.wordings}", 3)


def _stop(message: str, status: int) -> NoReturn:
    print(printable(for_command(message)).strip(), file=sys.stderr)
    raise SystemExit(status)


@contextmanager
def _quiet() -> Iterator[Log]:
    root, log = logging.getLogger(), Log(capacity=0)
    before = root.handlers, root.level, logging.raiseExceptions
    root.handlers = [log, _Notices()]
    root.setLevel(logging.INFO)
    logging.raiseExceptions = False  # A full disk is reported once, and not for each line.
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: logger.info("Warning: %s", message)  # type: ignore[assignment]
            yield log
    finally:
        root.handlers, level, logging.raiseExceptions = before
        root.setLevel(level)
        if log.target:
            with suppress(OSError):
                log.target.close()


def _without_bar(factory: Any, args: Any, kwargs: Any) -> Any:
    """Loading weights takes a moment and needs no bar. Downloads keep theirs."""
    return factory(*args, **{**kwargs, "disable": True})
