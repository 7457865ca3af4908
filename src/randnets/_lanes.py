"""Work through blocks of rows on several threads.

Threads that each take whole blocks beat a BLAS that shares out every product, and they also share
the work between the products. There are as many lanes as BLAS may use threads, so threadpoolctl,
joblib and ``OPENBLAS_NUM_THREADS`` limit them too.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache, reduce
from itertools import chain, islice
from threading import Lock
from typing import TypeVar

import scipy.linalg  # noqa: F401  (threadpoolctl sees only a BLAS that is loaded)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
State = TypeVar("State")

# Lanes that would hold more floats than this work on products so large that BLAS shares them well.
_MOST_FLOATS = 40_000_000
# BLAS's thread count belongs to the process, so only one caller at a time may lower and restore it.
_blas_is_lent = Lock()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def _lanes_instead_of_blas_threads() -> Iterator[bool]:
    if not _blas_is_lent.acquire(blocking=False):
        yield False
        return
    try:
        with _blas().limit(limits=1):
            yield True
    finally:
        _blas_is_lent.release()


def fold(
    step: Callable[[State, Item], State],
    items: Iterable[Item],
    start: Callable[[], State],
    floats_held: Callable[[Item], float],
) -> list[State]:
    """Deal the items to the lanes in turn, and give each lane's state after its ``step``s.

    ``floats_held`` is the memory that a lane needs to work on such an item. The turns are fixed, so
    that a rerun adds the same numbers in the same order.
    """
    stream = iter(items)
    ahead = deque(islice(stream, 2))
    n_lanes = 1
    if len(ahead) > 1:
        threads = min((library.num_threads for library in _blas().lib_controllers), default=1)
        if threads * floats_held(ahead[0]) <= _MOST_FLOATS:
            ahead.extend(islice(stream, max(threads - 2, 0)))
            n_lanes = min(threads, len(ahead))
    stream = chain((ahead.popleft() for _ in range(len(ahead))), stream)
    if n_lanes > 1:
        with _lanes_instead_of_blas_threads() as granted:
            if granted:
                return _fold_on_threads(step, stream, [start() for _ in range(n_lanes)])
    return [reduce(step, stream, start())]


def _fold_on_threads(
    step: Callable[[State, Item], State], items: Iterator[Item], states: list[State]
) -> list[State]:
    def advance(lane: int, item: Item) -> None:
        states[lane] = step(states[lane], item)

    with ExitStack() as stack:
        lanes = [stack.enter_context(ThreadPoolExecutor(1)) for _ in states]
        pending: deque[Future[None]] = deque()
        for index, item in enumerate(items):
            lane = index % len(lanes)
            pending.append(lanes[lane].submit(advance, lane, item))
            if len(pending) > 3 * len(lanes):
                pending.popleft().result()
        for future in pending:
            future.result()
    return states


def for_each(job: Callable[[Item], object], items: Iterable[Item], floats_held: float) -> None:
    """Run a job that stores its own result on every item."""
    fold(lambda _, item: job(item), items, object, lambda _: floats_held)
