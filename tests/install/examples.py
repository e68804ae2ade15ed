"""Smoke test of a clean installation: run the README's code blocks verbatim, and then each method and reader."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

import recausal
from recausal.datasets.generators.branching import generate_branching_problem
from recausal.methods.registry import METHODS

readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
for language, block in re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", readme):
    if language == "python":
        exec(block)
    elif block.startswith("recausal"):
        subprocess.run(["bash", "-ec", block], check=True)

subprocess.run(["recausal", "simulate", "mixed", "--out", "mixed"], check=True)
count_problem = generate_branching_problem(np.random.default_rng(0), variables=5, rows=5000, rate=1)
count_problem.data.to_csv("counts.csv", index=False)
for method in METHODS:
    if method == "auto":
        input_path = "mixed/data.csv"
    elif recausal.make_estimator(method).needs.kind == "counts":
        input_path = "counts.csv"
    else:
        input_path = "example/data.csv"
    recausal.discover(input_path, method, bootstrap=2 if method == "pc" else 0).save(method)

table = pd.read_csv("mixed/data.csv")
table.iloc[::20, 0] = None
table.to_excel("table.xlsx", index=False)
table.to_csv("table.csv.gz", index=False)
table.to_parquet("table.parquet")
table.to_feather("table.feather")
pyreadstat.write_sav(table, "table.sav")
graphs = [recausal.discover(f"table.{extension}").adjacency for extension in ("xlsx", "csv.gz", "parquet", "feather")]
assert all(graph.equals(graphs[0]) for graph in graphs)
assert list(recausal.discover("table.sav").data) == list(table)
print("All examples passed.")
