"""Functions for the tests that load problems from archives."""

from zipfile import ZipFile

import numpy as np


def write_archive(path, contents_by_name):
    """Write a ZIP archive, and return its `path` as a string."""
    with ZipFile(path, "w") as archive:
        for name, content in contents_by_name.items():
            archive.writestr(name, content)
    return str(path)


def get_true_edges(problem):
    names = problem.data.columns
    return {(names[cause], names[effect]) for cause, effect in np.argwhere(problem.truth)}
