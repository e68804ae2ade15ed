"""The decorators that compile this package's kernels with numba."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache, partial
from typing import Any

import numba
from numba.extending import overload_method

from recausal.runtime.kernel_cache import get_cache_directory, remove_stale_entries
from recausal.runtime.numba_internals import (
    WITHOUT_C_WRAPPER,
    WITHOUT_REFERENCE_COUNTING,
    WITHOUT_WRAPPERS,
    DeferredCompiler,
    attach_cache,
    observe_compilation,
)
from recausal.runtime.progress import get_progress_state

# Infinities are valid log-likelihoods, so the flags that assume finite values stay off.
_FAST_MATH_FLAGS = {"contract", "reassoc", "arcp", "nsz"}


def _build_options(strict_fp: bool) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": False if strict_fp else _FAST_MATH_FLAGS}


def jit_entry(function: Callable[..., Any], strict_fp: bool = False) -> Any:
    """Compile an entry point that Python calls. It releases the GIL, and is cached per version of its sources."""
    dispatcher = numba.njit(function, nogil=True, **WITHOUT_C_WRAPPER, **_build_options(strict_fp))
    cache_directory = get_cache_directory(function.__module__)
    attach_cache(dispatcher, cache_directory, on_save=partial(remove_stale_entries, cache_directory))
    return dispatcher


def jit_internal(function: Callable[..., Any]) -> Any:
    """Compile a function that only compiled code can call."""
    return numba.njit(function, pipeline_class=DeferredCompiler, **_build_options(strict_fp=False), **WITHOUT_WRAPPERS)


def jit_inline(function: Callable[..., Any], strict_fp: bool = False) -> Any:
    """Compile a function that is inlined into inner loops. It may not allocate, so its array views cost nothing."""
    options = _build_options(strict_fp) | WITHOUT_WRAPPERS | WITHOUT_REFERENCE_COUNTING
    return numba.njit(function, forceinline=True, **options)


# These round each operation as it is written, so every processor gets the same bits. The others let the compiler
# reorder sums and fuse products to suit the processor.
jit_entry_strict_fp = partial(jit_entry, strict_fp=True)
jit_inline_strict_fp = partial(jit_inline, strict_fp=True)


@cache
def _get_method_table(name: str) -> dict[type, Any]:
    """Return each class's compiled method of this name. The first call registers the table with numba."""
    methods: dict[type, Any] = {}

    @overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options={"pipeline_class": DeferredCompiler})
    def select_method(self: Any, argument: Any) -> Any:
        method = methods.get(self.instance_class)
        return method and (lambda self, argument: method(self, argument))

    return methods


def jit_methods[Record: type](record: Record) -> Record:
    """Let kernels call the one-argument public methods of a NamedTuple, so that one solver serves many models."""
    for name, member in vars(record).items():
        if inspect.isfunction(member) and not name.startswith("_"):
            _get_method_table(name)[record] = jit_internal(member)
    return record


def report_compilation() -> AbstractContextManager:
    """Within the context, the progress bar says when kernels are being compiled."""
    bar = get_progress_state()

    def update_bar(is_compiling: bool) -> None:
        bar.description_override = "Compiling kernels, only this once" if is_compiling else ""

    return observe_compilation(update_bar)
