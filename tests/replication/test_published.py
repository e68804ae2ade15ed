import pandas as pd

from recausal.replication.published import PUBLISHED_VALUES_PATH
from tests.helpers import ROOT


def test_no_module_outside_the_replication_package_imports_it():
    package_directory = ROOT / "src/recausal"
    paths = [
        path for path in package_directory.rglob("*.py") if not path.is_relative_to(package_directory / "replication")
    ]

    assert paths
    assert not [path for path in paths if "recausal.replication" in path.read_text("utf-8")]


def test_published_values_have_every_entry_of_the_six_tables():
    assert len(pd.read_csv(PUBLISHED_VALUES_PATH)) == 20 + 12 + 20 + 40 + 40 + 5
