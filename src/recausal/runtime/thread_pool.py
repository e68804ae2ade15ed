"""A lazy, ordered parallel map. Its threads run in parallel inside kernels and NumPy, which release the GIL."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Any

ParallelMap = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


def _map_in_thread_pool(
    pool: ThreadPoolExecutor, worker_count: int, function: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Any]:
    """Yield `function(item)` in order. The caller also runs tasks: waking a thread costs as much as a small fit."""
    pending_tasks = list(enumerate(items))[::-1]
    task_count = len(pending_tasks)
    completion_queue = SimpleQueue[tuple[int, Any, BaseException | None]]()
    outcomes = {}

    def run_next_task() -> bool:
        try:
            index, item = pending_tasks.pop()
        except IndexError:
            return False
        try:
            completion_queue.put((index, function(item), None))
        except BaseException as error:
            pending_tasks.clear()
            completion_queue.put((index, None, error))
        return True

    def run_pending_tasks() -> None:
        while run_next_task():
            pass

    for _ in range(min(worker_count, task_count - 1)):
        pool.submit(run_pending_tasks)
    try:
        for next_index in range(task_count):
            while next_index not in outcomes:
                if completion_queue.empty():
                    run_next_task()
                index, result, error = completion_queue.get()
                outcomes[index] = result, error
            result, error = outcomes.pop(next_index)
            if error:
                raise error
            yield result
    finally:
        pending_tasks.clear()


@contextmanager
def create_parallel_map(jobs: int) -> Iterator[ParallelMap]:
    """Yield a lazy `map` on `jobs` threads. Workers prefetch results; closing an iterator cancels its pending tasks."""
    if jobs == 1:
        yield map
        return
    worker_count = jobs - 1
    pool = ThreadPoolExecutor(worker_count)
    try:
        yield partial(_map_in_thread_pool, pool, worker_count)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
