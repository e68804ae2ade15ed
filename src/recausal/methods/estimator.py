"""The base class of every method, which follows scikit-learn's estimator conventions."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits
lazy from sklearn.utils import InputTags, Tags, TargetTags

from recausal.data.groups import encode_groups
from recausal.data.table import Needs, validate_table
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints, Knowledge
from recausal.graph.mixed_graph import MixedGraph, label_matrix
from recausal.runtime.errors import InputError, convert_memory_errors


class Capabilities(NamedTuple):
    """The optional inputs that a method accepts, and the optional results that it provides."""

    knowledge: bool = False  # It obeys prior knowledge.
    groups: bool = False  # It allows for dependence between the rows of a group.
    kinds: bool = False  # It has the setting `kinds`.
    node_models: bool = False  # It fits a distribution to each variable: `nodes_`, diagnostics and effects.
    map_orientation: bool = False  # `edges_` has each undirected edge in its more probable direction.
    calibrated: bool = False  # Its edges have the calibrated probabilities `p_edge` and `p_direction`.


@dataclass(kw_only=True, eq=False)
class Estimator:
    """A causal discovery method. A subclass is a dataclass of its settings, and implements `_fit`.

    Parameters
    ----------
    seed : int
        The seed of all random draws in the fit.
    jobs : int
        The number of cores. It never changes the result.
    knowledge : Knowledge, optional
        The constraints that the graph must obey.
    """

    seed: int = 0
    jobs: int = 1
    knowledge: Knowledge | None = None

    needs: ClassVar[Needs] = Needs("numbers")
    capabilities: ClassVar[Capabilities] = Capabilities()

    def build_constraints(self, names: Sequence[Hashable]) -> Constraints:
        """Return `knowledge` as masks over the variables in `names`."""
        if self.knowledge is None:
            return Constraints.create_unconstrained(len(names))
        if not self.capabilities.knowledge:
            raise InputError(
                f"{type(self).__name__} does not support prior knowledge. Use `auto`, or omit `knowledge`."
            )
        return self.knowledge.constraints(names)

    def compute_exogenous_mask(self, names: Sequence[Hashable]) -> np.ndarray:
        """Return, for each of `names`, whether `knowledge` declares it exogenous."""
        exogenous_names = self.knowledge.exogenous if self.knowledge else ()
        return np.isin(list(map(str, names)), list(map(str, exogenous_names)))

    def validate_table(self, table: pd.DataFrame | ArrayLike, drop_incomplete: bool = False) -> pd.DataFrame:
        """Return `table` in the form that this method fits, or raise an InputError that names the cause."""
        return validate_table(table, self.needs, drop_incomplete)

    def clone_for_resampling(self, frame: pd.DataFrame) -> Self:
        """Return an unfitted copy that treats any resample of the validated `frame` as it would treat all its rows."""
        return replace(self)

    @convert_memory_errors()
    def fit(self, table: pd.DataFrame | ArrayLike, y: None = None, groups: ArrayLike | None = None) -> Self:
        """Estimate the graph.

        Parameters
        ----------
        table : DataFrame or array of shape (row_count, variable_count)
            One column per variable.
        y : None
            Ignored, as in scikit-learn.
        groups : array-like of shape (row_count,), optional
            A label for each row. Rows with the same label may be dependent. Only `auto` allows for that.

        Returns
        -------
        self
            With `names_`, `graph_`, `adjacency_`, `edges_`, `evidence_` (matrices), `audit_` (tables) and `notes_`.

        Examples
        --------
        >>> import numpy as np, recausal
        >>> cause, noise = np.random.default_rng(0).uniform(size=(2, 500))
        >>> recausal.make_estimator("direct-lingam").fit(np.column_stack([cause, cause + noise])).adjacency_.to_numpy()
        array([[0, 1],
               [0, 0]])
        """
        frame = self.validate_table(table)
        self.names_ = list(frame.columns)
        group_indices = None if groups is None else encode_groups(groups, frame)
        constraints = self.build_constraints(self.names_)
        with threadpool_limits(1):  # BLAS rounds differently for each number of threads.
            finding = self._fit_frame(frame, constraints, group_indices)
        graph = MixedGraph.from_adjacency(finding.adjacency, self.names_, finding.map_orientation)
        self.graph_ = graph.mark_exogenous_edges(self.compute_exogenous_mask(self.names_))
        self.adjacency_ = label_matrix(self.graph_.to_adjacency(), self.names_)
        self.evidence_ = finding.build_unoriented_evidence(self.graph_.bidirected)
        self.edges_ = self.graph_.to_edge_table(self.evidence_)
        self.audit_ = dict(finding.audit)
        self.notes_ = list(finding.notes)
        return self

    def _fit_frame(self, frame: pd.DataFrame, constraints: Constraints, group_indices: np.ndarray | None) -> Finding:
        """Fit the validated table. A method overrides this if it needs labels, missing values or groups."""
        return self._fit(np.ascontiguousarray(frame), constraints)

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        """Fit `values`, of shape (row_count, variable_count)."""
        raise NotImplementedError

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **settings: object) -> Self:
        """Replace the named settings."""
        if unknown_names := set(settings) - set(self.get_params()):
            raise InputError(f"{type(self).__name__} has no setting {', '.join(sorted(unknown_names))}.")
        vars(self).update(settings)
        return self

    # scikit-learn's BaseEstimator would provide these, but takes longer to import than a small fit takes to run.
    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "graph_")

    def __sklearn_tags__(self) -> Tags:
        is_mixed = self.needs.is_mixed
        input_tags = InputTags(allow_nan=is_mixed, categorical=is_mixed, string=is_mixed)
        return Tags(estimator_type=None, target_tags=TargetTags(required=False), input_tags=input_tags)
