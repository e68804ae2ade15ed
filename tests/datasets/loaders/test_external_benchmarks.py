import io

import numpy as np
import pytest

from recausal.datasets.registry import create_problem
from tests.datasets.helpers import get_true_edges, write_archive


def serialise_array(values):
    buffer = io.BytesIO()
    np.save(buffer, np.array(values))
    return buffer.getvalue()


@pytest.mark.parametrize("suite", ["AN", "SIM"])
@pytest.mark.parametrize("seed", range(4))
def test_true_direction_of_pair_follows_shuffled_columns(suite, seed, tmp_path):
    # In both formats, the second column of the second pair is the cause.
    members = {
        "pair_2.txt": ',x,y\n"1",5,7\n"2",6,8',
        "pairs_gt.txt": "1\n0",
        "pair0002.txt": "5 7\n6 8",
        "pairmeta.txt": "0001 1 1 2 2 1\n0002 2 2 1 1 1",
    }
    path = write_archive(tmp_path / f"{suite}.zip", members)

    problem = create_problem(np.random.default_rng(seed), "pair", replicate=1, path=path)

    ((cause, _),) = get_true_edges(problem)
    assert problem.data[cause].tolist() == [7, 8]


def test_grandag_replicate_loads_files_with_matching_number(tmp_path):
    members = {"set/CPDAG11.npy": b""}
    for file_number in (1, 11):
        members[f"set/data{file_number}.npy"] = serialise_array([[file_number, 0]] * 3)
        members[f"set/DAG{file_number}.npy"] = serialise_array([[0, 1], [0, 0]])
    path = write_archive(tmp_path / "grandag.zip", members)

    problem = create_problem(np.random.default_rng(0), "grandag", replicate=10, path=path)

    ((cause, _),) = get_true_edges(problem)
    assert problem.data[cause].tolist() == [11] * 3
