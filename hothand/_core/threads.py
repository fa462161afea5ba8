"""Spread independent tasks over threads, with a progress bar when they take long.

The number of threads is numba's: ``NUMBA_NUM_THREADS`` or ``numba.set_num_threads``. Callers
split work by its size alone and give each task its own random stream, so results do not depend
on that number.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, pairwise
from typing import TypeVar

import numba
from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")

_NAME = "hothand-worker"


def parallel_map(
    task: Callable[[T], R], items: Iterable[T], *, label: str = "", brief: bool = False
) -> list[R]:
    """Apply `task` to each item and return the results in order.

    Parameters
    ----------
    task : callable
        Gains from threads as far as its time is spent in kernels or NumPy.
    items : iterable
        One entry a task.
    label : str, optional
        Shows a progress bar with this label once the work has lasted two seconds.
        ``TQDM_DISABLE=1`` in the environment hides it.
    brief : bool, optional
        Say that the tasks are alike and take about a millisecond. Each thread then gets its whole
        share at once, since handing them out singly would cost as much as they do.

    Returns
    -------
    list
        The results. A call made from inside another runs on its caller's thread.
    """
    todo = list(items)
    if len(todo) < 2 or threading.current_thread().name.startswith(_NAME):
        return [task(item) for item in todo]

    def collect(results: Iterable[R]) -> list[R]:
        if label:
            results = tqdm(results, desc=label, total=len(todo), delay=2, leave=False)
        return list(results)

    threads = min(numba.get_num_threads(), len(todo))
    if threads == 1:
        return collect(map(task, todo))
    if brief:
        ends = [len(todo) * i // threads for i in range(threads + 1)]
        shares = parallel_map(lambda span: list(map(task, todo[slice(*span)])), pairwise(ends))
        return list(chain.from_iterable(shares))
    pool = ThreadPoolExecutor(threads, thread_name_prefix=_NAME)
    try:
        return collect(pool.map(task, todo))
    finally:
        pool.shutdown(cancel_futures=True)
