import shutil
import subprocess
import sys

from recausal.runtime.source_dependencies import PACKAGE_DIRECTORY, find_source_files


def test_sources_of_installed_copy_exclude_adjacent_libraries(tmp_path):
    shutil.copytree(PACKAGE_DIRECTORY, tmp_path / "recausal")
    (tmp_path / "platformdirs.py").touch()
    code = (
        "from recausal.runtime.source_dependencies import find_source_files;"
        "print(*find_source_files('recausal.runtime.jit'))"
    )

    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)

    assert str(tmp_path / "recausal/runtime/progress.py") in output
    assert "platformdirs" not in output


def test_sources_include_lazy_relative_and_helper_imports(tmp_path, monkeypatch):
    sources = {
        "lazy_method/__init__.py": "",
        "lazy_method/fit.py": "lazy from . import steps\nlazy import lazy_helper\nimport numpy\n",
        "lazy_method/steps.py": "lazy from recausal.runtime.seeds import derive_seed\n",
        "lazy_method/unused.py": "",
        "lazy_helper.py": "",
    }
    (tmp_path / "lazy_method").mkdir()
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    monkeypatch.syspath_prepend(tmp_path)

    expected = {tmp_path / name for name in ("lazy_method/fit.py", "lazy_method/steps.py", "lazy_helper.py")}
    assert set(find_source_files("lazy_method.fit")) == expected | {PACKAGE_DIRECTORY / "runtime/seeds.py"}


def test_sources_of_abpnl_include_its_lazily_imported_networks():
    assert PACKAGE_DIRECTORY / "methods/abpnl/networks.py" in find_source_files("recausal.methods.abpnl.trainers")
