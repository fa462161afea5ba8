"""Spread independent tasks over threads, with a progress bar when they take long.

The number of threads is numba's: ``NUMBA_NUM_THREADS`` or ``numba.set_num_threads``. Callers
split work by its size alone and give each task its own random stream, so results do not depend
on that number.

A kernel cannot be interrupted. So long work runs on daemon threads while the caller waits, and
Ctrl-C reaches the caller at once. Each thread then stops at the end of its task.
"""

import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from contextlib import nullcontext
from typing import Any

import numba
from tqdm import tqdm

_FEW_ROWS = 3_000
_worker = threading.local()  # On a worker thread, `abandoned` says that nobody waits for it.


def progress_bar(**options: Any) -> tqdm:
    """Make a bar that shows after two seconds. Jupyter would leave a red box for one on stderr."""
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    return tqdm(file=stream, delay=2, leave=False, **options)


def parallel_map[T, R](
    task: Callable[[T], R], items: Iterable[T], *, label: str = "", rows: int | None = None
) -> list[R]:
    """Apply `task` to each item and return the results in order.

    Parameters
    ----------
    task : callable
        Gains from threads as far as its time is spent in kernels or NumPy.
    items : iterable
        One entry a task.
    label : str, optional
        Marks work that may be long, and names the progress bar that shows after two seconds.
        ``TQDM_DISABLE=1`` in the environment hides it.
    rows : int, optional
        The size of the data that each task fits or tests. With few rows a task is mostly Python,
        where threads only get in each other's way, so the tasks take turns.

    Returns
    -------
    list
        The results. A call made from inside one of several tasks runs on its caller's thread.
    """
    todo = list(items)
    outer = getattr(_worker, "abandoned", None)
    if outer and outer.is_set():
        raise CancelledError
    allowed = numba.get_num_threads()
    threads = min(allowed if rows is None or rows >= _FEW_ROWS else 1, len(todo))
    if threads < 2 and (outer or not label):
        return [task(item) for item in todo]

    waiting, abandoned = enumerate(todo), outer or threading.Event()
    results: dict[int, R] = {}
    errors: dict[int, BaseException] = {}

    def work() -> None:
        _worker.abandoned = abandoned
        numba.set_num_threads(allowed if threads == 1 else 1)  # Each thread has its own setting.
        for i, item in waiting:
            try:
                results[i] = task(item)
            except BaseException as error:
                errors[i] = error
            if errors or abandoned.is_set():
                return

    workers = [threading.Thread(target=work, daemon=True) for _ in range(threads)]
    shown = label and len(todo) > 1
    with progress_bar(desc=label, total=len(todo)) if shown else nullcontext() as bar:
        try:
            for worker in workers:
                worker.start()
            for worker in workers:
                while worker.is_alive():
                    worker.join(0.1)  # On Windows, Ctrl-C cannot end a wait that has no limit.
                    if bar is not None:
                        bar.update(len(results) - bar.n)
        except BaseException:
            abandoned.set()
            raise
    if errors or abandoned.is_set():
        raise errors[min(errors)] if errors else CancelledError
    return [results[i] for i in range(len(todo))]
