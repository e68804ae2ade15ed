"""PC with Fisher's z test and GES with BIC, from causal-learn. Both assume a linear Gaussian model."""

from dataclasses import dataclass
from importlib.util import module_from_spec
from types import ModuleType
from typing import ClassVar

import numpy as np
from causallearn.graph.GeneralGraph import GeneralGraph
from causallearn.search.ConstraintBased.PC import pc
from causallearn.search.ScoreBased import GES as shared_ges_module

from recausal.data.table import Needs
from recausal.graph.equivalence import unorient_cycle_edges
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.estimator import Estimator
from recausal.runtime.errors import convert_fit_errors

TAIL_MARK = -1
ARROWHEAD_MARK = 1


def is_every_path_blocked(source: int, target: int, blocking_nodes: set[int], successors: dict[int, set[int]]) -> bool:
    """Return whether every path from `source` to `target` passes through `blocking_nodes`, by breadth-first search."""
    visited = {source}
    frontier = {source}
    while frontier := set().union(*(successors[node] for node in frontier - blocking_nodes)) - visited:
        visited |= frontier
    return target not in visited


def _load_private_ges_module() -> ModuleType:
    """Return a copy of causal-learn's GES module that calls `is_every_path_blocked`.

    causal-learn gets the same answer by enumerating all paths, which can take many times as long as the rest of GES.
    The copy is not in `sys.modules`, so other users of causal-learn in this process are unaffected.
    """
    spec = shared_ges_module.__spec__
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    vars(module)["insert_vc2_fast"] = is_every_path_blocked
    return module


_private_ges_module = _load_private_ges_module()


def _convert_causal_learn_graph(graph: GeneralGraph) -> Finding:
    """Convert a causal-learn graph, whose entry (i, j) is the edge mark at node i."""
    marks = graph.graph
    reversed_mask = (marks == ARROWHEAD_MARK) & (marks.T == TAIL_MARK)
    return Finding(unorient_cycle_edges((marks != 0) & ~reversed_mask))


@dataclass(kw_only=True, eq=False)
class PC(Estimator):
    """The PC algorithm. `level` is the significance level of its conditional independence tests."""

    level: float = 0.05

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        with convert_fit_errors(ValueError):  # such as a singular correlation matrix
            result = pc(values, self.level, "fisherz", show_progress=False)
            return _convert_causal_learn_graph(result.G)


class GES(Estimator):
    """Greedy equivalence search on the correlation matrix."""

    needs: ClassVar[Needs] = Needs("numbers", most_columns=50)

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        result = _private_ges_module.ges(cov=np.corrcoef(values.T), n=len(values))
        return _convert_causal_learn_graph(result["G"])
