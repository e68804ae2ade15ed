"""The PGF method (Xiang et al. 2024): skeleton, triangles, unshielded triples."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
from scipy import special

from recausal.data.table import Needs
from recausal.graph.algorithms import find_cycle_edges
from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.graph.mixed_graph import get_directed_edges
from recausal.methods.estimator import Estimator
from recausal.methods.pgf.empirical import EmpiricalPGF
from recausal.runtime.errors import FitError, InputError
from recausal.runtime.formatting import format_number
from recausal.runtime.seeds import create_rng
from recausal.stats.frequency_table import FrequencyTable

RESAMPLE_COUNT = 20
RESAMPLE_FRACTION = 0.75


def compute_min_singular_values(matrices: np.ndarray) -> np.ndarray:
    """Return the smallest singular value of each matrix on the last two axes."""
    return np.linalg.svd(matrices, compute_uv=False)[..., -1]


def find_triples(skeleton: np.ndarray, shielded: bool) -> np.ndarray:
    """Return a row (i, k, j) for each path i - j - k, in both orders of i and k, which are adjacent if `shielded`."""
    endpoint_mask = (skeleton == shielded) & ~np.eye(len(skeleton), dtype=bool)
    return np.argwhere(endpoint_mask[:, :, None] & skeleton[:, None, :] & skeleton[None, :, :])


def orient_towards_middle_nodes(triples: np.ndarray, node_count: int) -> np.ndarray:
    """Return the adjacency matrix with i -> j <- k for each row (i, k, j) of `triples`."""
    orientations = np.zeros((node_count, node_count), bool)
    i, k, j = triples.T
    orientations[i, j] = True
    orientations[k, j] = True
    return orientations


def merge_orientations(orientations: np.ndarray, proposals: np.ndarray) -> np.ndarray:
    """Add `proposals` for the edges that `orientations` lacks, simultaneously, so that their order cannot matter.

    An edge that is proposed in both directions, or that would close a cycle, gets both entries and stays undirected.
    """
    proposals = proposals & ~(orientations | orientations.T)
    merged = orientations | proposals
    return merged | (proposals & find_cycle_edges(merged)).T


def orient_edges(
    node_count: int, sink_triples: np.ndarray, colliders: np.ndarray, non_colliders: np.ndarray
) -> np.ndarray:
    """Return the directed edges that the classified triples imply. Each triple is a row (i, k, j) with j in the middle.

    Triangles take precedence: a squared term is positive evidence, whereas a collider only fails to be rejected.
    """
    orientations = np.zeros((node_count, node_count), bool)
    orientations = merge_orientations(orientations, orient_towards_middle_nodes(sink_triples, node_count))

    i, k, j = colliders.T
    directed_edges = get_directed_edges(orientations)
    consistent_colliders = colliders[~directed_edges[j, i] & ~directed_edges[j, k]]
    orientations = merge_orientations(orientations, orient_towards_middle_nodes(consistent_colliders, node_count))

    # Meek's first rule: i -> j - k becomes j -> k unless the triple is a collider.
    i, k, j = non_colliders.T
    while (rule_mask := get_directed_edges(orientations)[i, j] & ~(orientations | orientations.T)[j, k]).any():
        proposals = np.zeros_like(orientations)
        proposals[j[rule_mask], k[rule_mask]] = True
        orientations = merge_orientations(orientations, proposals)
    return get_directed_edges(orientations)


@dataclass(kw_only=True, eq=False)
class PGF(Estimator):
    """Rank tests on local limits of the empirical probability generating function G.

    Parameters
    ----------
    z, triangle_z : float
        The argument of G for the variables outside a test: in the rank tests, and in the triangle tests.
    level : float
        The significance level of the rank tests.
    fewest_effective_rows : float
        The fit fails if a pair's effective sample size is below both this and a tenth of the rows, as it is with
        large counts. With 0, the published method always runs.
    """

    z: float = 0.05
    triangle_z: float = 0.6
    level: float = 0.05
    fewest_effective_rows: float = 300

    needs: ClassVar[Needs] = Needs("counts", fewest_rows=100, most_columns=100)

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        if not (0 < self.z < 1 and 0 < self.triangle_z < 1):
            raise InputError(f"`z` and `triangle_z` must be in (0, 1); got {self.z} and {self.triangle_z}.")
        row_count, node_count = values.shape
        frequency_table = FrequencyTable.from_rows(values)
        pgf = EmpiricalPGF(frequency_table.rows)
        rng = create_rng(self.seed, "resamples")
        frequencies = frequency_table.draw_bootstrap_frequencies(RESAMPLE_COUNT, RESAMPLE_FRACTION, rng)
        sample_frequencies = frequencies[:, :1]

        statistics, pair_audit = self.run_pair_tests(pgf, frequencies, values)
        skeleton = statistics >= special.ndtri(1 - self.level / 2)
        triangles = find_triples(skeleton, shielded=True)
        sink_triples, triangle_audit = self.run_triangle_tests(pgf, sample_frequencies, triangles)
        unshielded_triples = find_triples(skeleton, shielded=False)
        colliders, non_colliders, triple_audit = self.run_unshielded_triple_tests(
            pgf, sample_frequencies, unshielded_triples, row_count
        )
        graph = skeleton & ~orient_edges(node_count, sink_triples, colliders, non_colliders).T
        audit = {"pairs": pair_audit, "triangles": triangle_audit, "unshielded_triples": triple_audit}
        return Finding(graph, {"statistic": statistics}, audit)

    def build_audit_table(self, node_sets: np.ndarray, headers: list[str], **statistics: np.ndarray) -> pd.DataFrame:
        """Return a row for each of `node_sets`, with its variable names under `headers`, and then `statistics`."""
        names = pd.Index(self.names_)
        name_columns = {header: names[nodes] for header, nodes in zip(headers, node_sets.T)}
        return pd.DataFrame(name_columns | statistics)

    def validate_effective_sample_size(self, effective_row_count: float, values: np.ndarray) -> None:
        """Raise a FitError if `effective_row_count` is below both `fewest_effective_rows` and a tenth of the rows."""
        if effective_row_count < min(self.fewest_effective_rows, len(values) / 10):
            means = values.mean(axis=0)
            raise FitError(
                f"The counts are too large for the PGF method: it weights a row by `z`={self.z} to the power of its "
                f"total count, which leaves an effective sample size of {format_number(round(effective_row_count))} "
                f"from {format_number(len(values))} rows ({self.names_[means.argmax()]!r} has mean "
                f"{format_number(means.max())}). Use `pbscm-likelihood`."
            )

    def run_pair_tests(
        self, pgf: EmpiricalPGF, frequencies: np.ndarray, values: np.ndarray
    ) -> tuple[np.ndarray, pd.DataFrame]:
        """Return the symmetric matrix of adjacency test statistics, and its audit table.

        Without a term z_i z_j, G factorises and [[G, G_i], [G_j, G_ij]] has rank 1. The statistic is that matrix's
        smallest singular value divided by its bootstrap standard deviation.
        """
        row_count, node_count = values.shape
        pairs = np.transpose(np.triu_indices(node_count, 1))
        matrices, effective_fractions = pgf.compute_derivatives(pairs, self.z, frequencies, max_order=1)
        effective_row_counts = effective_fractions * row_count
        self.validate_effective_sample_size(effective_row_counts.min(), values)
        singular_values = compute_min_singular_values(matrices)
        # If a matrix has rank 1 in every resample, the singular value and its deviation are both rounding error.
        rounding_floors = 1e-12 * matrices[:, 0].max(axis=(1, 2))
        standard_errors = singular_values[:, 1:].std(axis=1) + rounding_floors
        pair_statistics = singular_values[:, 0] / standard_errors
        statistics = np.zeros((node_count, node_count))
        statistics[tuple(pairs.T)] = pair_statistics
        audit = self.build_audit_table(
            pairs, ["a", "b"], statistic=pair_statistics, effective_rows=effective_row_counts
        )
        return statistics + statistics.T, audit

    def run_triangle_tests(
        self, pgf: EmpiricalPGF, frequencies: np.ndarray, triangles: np.ndarray
    ) -> tuple[np.ndarray, pd.DataFrame]:
        """Return the rows (i, k, j) of `triangles` whose sink is j, and the audit table.

        Only a triangle's sink appears squared in log G. Edge a - b votes for a -> b if G_abb G_a > G_aab G_b.
        """
        unique_triples = triangles[triangles[:, 0] < triangles[:, 1]]
        derivatives, _ = pgf.compute_derivatives(unique_triples, self.triangle_z, frequencies, max_order=2)
        g = derivatives[:, 0]
        votes = (g[:, 1, 2] * g[:, 1, 0] - g[:, 2, 1] * g[:, 0, 1]) / g[:, 0, 0] ** 2
        vote_tensor = np.zeros((len(self.names_),) * 3)
        vote_tensor[tuple(unique_triples.T)] = votes
        forward_mask = vote_tensor - vote_tensor.transpose(1, 0, 2) > 0
        i, k, j = triangles.T
        sink_triples = triangles[forward_mask[i, j, k] & forward_mask[k, j, i]]
        return sink_triples, self.build_audit_table(unique_triples, ["a", "b", "third"], vote=votes)

    def run_unshielded_triple_tests(
        self, pgf: EmpiricalPGF, frequencies: np.ndarray, triples: np.ndarray, row_count: int
    ) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
        """Return the colliders among `triples`, the non-colliders in both orders, and the audit table.

        Only for a collider does log G have no term with both endpoints, whose derivative matrix then has rank 1.
        """
        unique_triples = triples[triples[:, 0] < triples[:, 1]]
        derivatives, _ = pgf.compute_derivatives(unique_triples, self.z, frequencies, max_order=1)
        matrices = derivatives[:, 0]
        # Either endpoint can index the normalised rows. The mean over both is independent of the column order.
        matrix_pairs = np.stack([matrices, matrices.transpose(0, 2, 1)])
        row_norms = np.linalg.norm(matrix_pairs, axis=-1, keepdims=True) + 1e-300
        singular_values = compute_min_singular_values(matrix_pairs / row_norms).mean(axis=0)
        statistics = -(row_count - 3.5) * np.log1p(-np.minimum(singular_values**2, 1 - 1e-16))
        p_values = special.chdtrc(1, statistics)
        colliders = unique_triples[p_values >= self.level]
        non_colliders = unique_triples[p_values < self.level]
        audit = self.build_audit_table(unique_triples, ["a", "b", "middle"], statistic=statistics, p_value=p_values)
        return colliders, np.vstack([non_colliders, non_colliders[:, [1, 0, 2]]]), audit
