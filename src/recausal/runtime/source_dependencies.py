"""The source files that a module depends on, so that caches and workflow jobs expire when their code changes."""

import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import grimp

from recausal.runtime.errors import InputError

PACKAGE_DIRECTORY = Path(__file__).parents[1]


def _find_import_root(package_name: str) -> Path | None:
    """Return the directory from which a top-level module or package is imported, or None if it has no Python source."""
    spec = find_spec(package_name)
    if spec is None:
        return None
    if spec.submodule_search_locations:
        return Path(next(iter(spec.submodule_search_locations))).parent
    return Path(spec.origin).parent if spec.origin and spec.origin.endswith(".py") else None


def _get_source_file(import_root: Path, module_name: str) -> Path:
    """Return the file of a module or package under `import_root`, without importing it."""
    path = import_root.joinpath(*module_name.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _build_import_graph(*package_names: str) -> grimp.ImportGraph:
    """Return the import graph of top-level packages. Any other top-level package that they import is a leaf."""
    try:
        return grimp.build_graph(*package_names, include_external_packages=True, cache_dir=None)
    except grimp.exceptions.SourceSyntaxError as error:
        raise InputError(str(error)) from error


def _find_dependency_files(module_name: str, import_roots: dict[str, Path]) -> set[Path]:
    """Return the files of a module and its transitive imports within the top-level packages in `import_roots`."""
    import_root = import_roots[module_name.partition(".")[0]]
    graph = _build_import_graph(*sorted(import_roots))
    module_names = {module_name, *graph.find_upstream_modules(module_name)}
    package_names = {name: name.partition(".")[0] for name in module_names}
    if not module_name.startswith(f"{PACKAGE_DIRECTORY.name}."):
        # A user's method may import helper modules that are stored beside it.
        external_names = set(package_names.values()) - set(import_roots)
        if helper_roots := {name: import_root for name in external_names if _find_import_root(name) == import_root}:
            return _find_dependency_files(module_name, import_roots | helper_roots)
    files = (
        _get_source_file(import_roots[package_name], name)
        for name, package_name in package_names.items()
        if package_name in import_roots
    )
    return set(filter(Path.is_file, files))  # A namespace package has no file.


def _find_module_sources(module_name: str) -> set[Path]:
    """Return the source files of one module of this package, of a user's code, or of an installed library."""
    import_roots = {PACKAGE_DIRECTORY.name: PACKAGE_DIRECTORY.parent}
    package_name = module_name.partition(".")[0]
    if package_name != PACKAGE_DIRECTORY.name:
        import_root = _find_import_root(package_name)
        if import_root is None or import_root.is_relative_to(sys.prefix):  # An installed library is not edited.
            spec = find_spec(module_name)
            return {Path(spec.origin)} if spec and spec.origin else set()
        import_roots[package_name] = import_root
    return _find_dependency_files(module_name, import_roots)


def find_source_files(*module_names: str) -> list[Path]:
    """Return the files of the modules, and of all that they import from this package or from their own directory."""
    return sorted(set().union(*map(_find_module_sources, module_names)))
