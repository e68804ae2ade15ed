"""Logging and error handling that the workflow's scripts share."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path

from recausal.runtime.errors import InputError


@contextmanager
def redirect_output_to_log(log_path: str) -> Iterator[None]:
    """Redirect output to `log_path`. Log any exception, an `InputError` without traceback, and exit with status 1."""
    with Path(log_path).open("w", encoding="utf-8") as log_file, redirect_stdout(log_file), redirect_stderr(log_file):
        try:
            yield
        except InputError as error:
            print(error)
            sys.exit(1)
        except Exception:
            traceback.print_exc()
            sys.exit(1)
