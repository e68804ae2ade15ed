"""Estimators built from a user's function or class."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from recausal.graph.finding import Finding
from recausal.graph.knowledge import Constraints
from recausal.methods.estimator import Estimator
from recausal.runtime.errors import InputError, convert_fit_errors

type DiscoveryFunction = Callable[..., ArrayLike | pd.DataFrame]


@dataclass(kw_only=True, eq=False)
class FunctionEstimator(Estimator):
    """A wrapper of `function(frame, **options)`, which returns an adjacency matrix whose row is the cause.

    The function also receives `seed` if it has a parameter of that name.
    """

    function: DiscoveryFunction
    options: dict[str, object] = field(default_factory=dict)

    def _fit(self, values: np.ndarray, constraints: Constraints) -> Finding:
        seed_option = {"seed": self.seed} if "seed" in inspect.signature(self.function).parameters else {}
        with convert_fit_errors(ValueError, ArithmeticError, RuntimeError):
            matrix = self.function(pd.DataFrame(values, columns=self.names_), **self.options, **seed_option)
        if isinstance(matrix, pd.DataFrame) and set(matrix.index) == set(matrix.columns) == set(self.names_):
            matrix = matrix.loc[self.names_, self.names_]
        expected_shape = constraints.allowed.shape
        if np.shape(matrix) != expected_shape:
            raise InputError(f"The method must return a matrix of shape {expected_shape}; got {np.shape(matrix)}.")
        return Finding((np.asarray(matrix) != 0) & constraints.allowed)


def build_estimator(method: type[Estimator] | DiscoveryFunction, settings: Mapping[str, Any]) -> Estimator:
    """Return an unfitted estimator with `settings`, from an Estimator subclass or a function."""
    if inspect.isclass(method) and issubclass(method, Estimator):
        return method().set_params(**settings)
    base_setting_names = {setting.name for setting in fields(Estimator)}
    base_settings = {name: value for name, value in settings.items() if name in base_setting_names}
    options = {name: value for name, value in settings.items() if name not in base_setting_names}
    try:
        inspect.signature(method).bind_partial(None, **options)
    except TypeError as error:
        raise InputError(f"{method!r} cannot be called with a table and the options {options}: {error}") from None
    return FunctionEstimator(function=method, options=options, **base_settings)
