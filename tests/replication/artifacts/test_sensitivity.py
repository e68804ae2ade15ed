import re

import numpy as np
import pandas as pd
import pytest

from recausal.replication.artifacts.sensitivity import add_standardised_differences, rank_variants, summarise_ranking
from tests.replication.stubs import DEFAULT_ENTRY


def build_ranking(other_large_mean):
    """Rank three variants against published means of 10. The variant `partial` has no `large` entry."""
    entries = pd.DataFrame(
        DEFAULT_ENTRY | {"variant": variant, "column": column, "ours": mean}
        for variant, column, mean in [
            ("reported", "small", 11),
            ("reported", "large", 16),
            ("partial", "small", 10),
            ("other", "small", 10.3),
            ("other", "large", other_large_mean),
        ]
    )
    return rank_variants(add_standardised_differences(entries))


def test_no_variant_is_named_as_reproducing_if_each_misses_an_entry():
    ranking = build_ranking(other_large_mean=7)

    assert list(ranking.index) == ["partial", "other", "reported"]
    assert ranking["overall"].tolist() == pytest.approx([np.nan, 1.1, 7 / 3], nan_ok=True)
    assert re.fullmatch(r"No setting.* 1 of their entries\.\nClosest overall: other\.", summarise_ranking(ranking))


def test_variant_that_reproduces_every_entry_is_named():
    summary = summarise_ranking(build_ranking(other_large_mean=9))

    assert summary.startswith("These reproduce all the tables: other.")
