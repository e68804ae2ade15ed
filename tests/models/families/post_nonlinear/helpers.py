"""Inputs that the tests of the post-nonlinear family share."""

import numpy as np

from recausal.data.column import Column
from recausal.data.dataset import Dataset
from recausal.models.families.post_nonlinear import noise
from recausal.models.families.post_nonlinear.family import GaussianSurrogate, PostNonlinearFamily, PostNonlinearModel
from recausal.models.penalties import compute_penalties
from recausal.models.scoring.model_score import SCREENING_MARGIN, LocalScore

CORRECTION_COEFFICIENTS = np.sin(np.arange(noise.CORRECTION_RBF_COUNT))


def build_model(table, use_extensions=False):
    """Return the model of `table`, a mapping from names to continuous values. Nodes are indexed in its order."""
    columns = [Column.from_values(name, "measurement", np.array(values)) for name, values in table.items()]
    dataset = Dataset.from_columns(columns)
    penalties = compute_penalties(dataset.row_count, dataset.column_count)
    return PostNonlinearModel(dataset, penalties, use_extensions=use_extensions)


def build_score(model):
    """Return the score of the post-nonlinear family alone, with an empty cache."""
    return LocalScore(lambda node, _: [PostNonlinearFamily(model, node, False)], model.penalties, SCREENING_MARGIN)


def build_surrogate_score(model):
    return LocalScore(lambda node, _: [GaussianSurrogate(model, node)], model.penalties, 0.0)
