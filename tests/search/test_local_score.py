import time
from unittest.mock import Mock

from recausal.runtime.thread_pool import create_parallel_map
from recausal.search.local_score import FitCache


def test_concurrent_requests_for_one_fit_compute_it_once():
    compute_fit = Mock(side_effect=lambda node, parents: time.sleep(0.05))
    fit_cache = FitCache(compute_fit)

    with create_parallel_map(jobs=4) as parallel_map:
        list(parallel_map(lambda _: fit_cache(0, (1,)), range(8)))

    compute_fit.assert_called_once_with(0, (1,))
