import threading
import time
from itertools import islice

import pytest

from recausal.runtime.thread_pool import create_parallel_map


def test_tasks_run_concurrently_and_results_keep_input_order():
    barrier = threading.Barrier(3, timeout=30)

    def wait_at_barrier(item):
        barrier.wait()
        return item

    with create_parallel_map(jobs=3) as parallel_map:
        assert list(parallel_map(wait_at_barrier, range(9))) == list(range(9))


def test_pending_tasks_are_cancelled_when_iteration_stops():
    task_count = 1000
    completed_items = []

    def record_item(item):
        time.sleep(0.01)
        completed_items.append(item)

    with create_parallel_map(jobs=2) as parallel_map:
        assert len(list(islice(parallel_map(record_item, range(task_count)), 3))) == 3
        time.sleep(0.1)
        completed_count = len(completed_items)
        time.sleep(0.1)

    assert len(completed_items) == completed_count < task_count


def test_exception_in_task_propagates_to_caller():
    def compute_reciprocal(value):
        time.sleep(0.001)
        return 1 / value

    with create_parallel_map(jobs=3) as parallel_map, pytest.raises(ZeroDivisionError):
        list(parallel_map(compute_reciprocal, range(-20, 30)))
