"""Working on several rows at once, while each waits for a server or a GPU."""

from collections.abc import Callable, Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import TypeVar

from mice_allennlp.concurrency.watch import Watch

Item = TypeVar("Item")
Result = TypeVar("Result")


def as_finished(
    work: Callable[[Item, Watch], Result],
    items: Iterable[Item],
    at_once: int,
    new_watch: Callable[[], Watch],
) -> Generator[Result, None, None]:
    """
    One at a time, `work` runs on the caller's thread. No item is read before its turn, and closing
    the generator cancels those in flight.
    """
    if at_once == 1:
        yield from (work(item, new_watch()) for item in items)
        return
    waiting, pool = iter(items), ThreadPoolExecutor(at_once)
    running: dict[Future[Result], Watch] = {}
    try:
        while True:
            for item in islice(waiting, at_once - len(running)):
                watch = new_watch()
                running[pool.submit(work, item, watch)] = watch
            if not running:
                return
            # On Windows, Ctrl-C does not end a wait that has no limit.
            for finished in wait(running, 1, FIRST_COMPLETED).done:
                del running[finished]
                yield finished.result()
    finally:
        for watch in running.values():
            watch.cancel()
        pool.shutdown(wait=False)
