"""Run one baseline on one table, in the baselines' environment (Python 3.14): peer.py NAME TABLE.npy RESULT.npz"""

import sys
import time

import numpy as np

baseline_name, table_path, result_path = sys.argv[1:]
values = np.load(table_path)
if baseline_name == "cdmir":
    from cdmir.discovery.constraint.PBSCM_PGF.PB_SCM_PGF import PBSCM_PGF

    start_time = time.perf_counter()
    adjacency = PBSCM_PGF(values.T).get_causal_graph()
else:
    import lingam
    from sklearn.linear_model import LinearRegression

    start_time = time.perf_counter()
    adjacency = lingam.RESIT(LinearRegression()).fit(values).adjacency_matrix_.T
np.savez(result_path, adjacency=np.asarray(adjacency) != 0, seconds=time.perf_counter() - start_time)
