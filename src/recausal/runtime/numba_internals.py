"""Every use of numba's private API. pyproject.toml caps numba at the minor release that these were tested with."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core import cgutils, event, serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import JITCodeLibrary, get_host_cpu_features
from numba.core.compiler import Compiler

# Options of `numba.njit`.
WITHOUT_C_WRAPPER = {"no_cfunc_wrapper": True}
WITHOUT_WRAPPERS = {"no_cpython_wrapper": True, **WITHOUT_C_WRAPPER}
WITHOUT_REFERENCE_COUNTING = {"_nrt": False}

get_or_insert_function = cgutils.get_or_insert_function


def get_target_processor() -> tuple[str, str]:
    """Return the name and the feature list of the processor that numba compiles for."""
    return numba.config.CPU_NAME or get_host_cpu_name(), numba.config.CPU_FEATURES or get_host_cpu_features()


class _ChecksummedSerializer(CompileResultCacheImpl):
    """Stores a checksum with the machine code, because LLVM would load a damaged copy and crash."""

    def reduce(self, compile_result: Any) -> tuple[int, bytes]:
        payload = serialize.dumps(super().reduce(compile_result))
        return zlib.crc32(payload), payload

    def rebuild(self, target_context: Any, entry: tuple[int, bytes]) -> Any:
        checksum, payload = entry
        if zlib.crc32(payload) != checksum:
            raise ValueError("The cache entry does not match its checksum.")
        return super().rebuild(target_context, pickle.loads(payload))


class _FaultTolerantCache(FunctionCache):
    """A cache in which a damaged file or a full disk costs only the time to compile again."""

    _impl_class = _ChecksummedSerializer

    def __init__(self, function: Callable[..., Any], on_save: Callable[[], None]) -> None:
        super().__init__(function)
        self.on_save = on_save

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling damaged bytes can raise any exception.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # A read-only index may still be damaged.
            super().save_overload(sig, data)
            self.on_save()


def attach_cache(dispatcher: Any, cache_directory: Path, on_save: Callable[[], None]) -> None:
    """Cache the machine code of `dispatcher` in `cache_directory`, if writable. `on_save` follows each write."""
    configured_directory = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(cache_directory)
    with suppress(RuntimeError):  # numba found no writable directory.
        function_cache = _FaultTolerantCache(dispatcher.py_func, on_save)
        # A fallback directory would be shared with other versions of the sources.
        if Path(function_cache.cache_path).is_relative_to(cache_directory):
            dispatcher._cache = function_cache
    numba.config.CACHE_DIR = configured_directory


class _DeferredCodeLibrary(JITCodeLibrary):
    """LLVM code whose optimisation and code generation are left to the entry point that links it.

    numba would do both for each function, together with all its callees, and so again at every level of calls.
    """

    codegen = SimpleNamespace(set_env=lambda name, environment: None)  # Only calls from Python need an environment.

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class DeferredCompiler(Compiler):
    """The `pipeline_class` of a function that only compiled code calls."""

    def define_pipelines(self) -> list:
        self.state.library = _DeferredCodeLibrary(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _CompilationListener(event.Listener):
    def __init__(self, on_change: Callable[[bool], None]) -> None:
        self.on_change = on_change
        self.depth = 0

    def on_start(self, compilation: event.Event) -> None:
        self.depth += 1
        self.on_change(True)

    def on_end(self, compilation: event.Event) -> None:
        self.depth -= 1
        self.on_change(self.depth > 0)


def observe_compilation(on_change: Callable[[bool], None]) -> AbstractContextManager:
    """Within the context, call `on_change(is_compiling)` whenever a compilation starts or ends."""
    return event.install_listener("numba:compile", _CompilationListener(on_change))
