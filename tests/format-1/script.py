"""What the manual of commit afd170e shows of the library."""

import numpy as np
import pandas as pd

import recausal

rng = np.random.default_rng(0)
rows = 1500
rain, sun = rng.gamma(3, 20, rows), rng.uniform(2, 12, rows)
growth = np.exp(np.tanh((rain - 60) / 30) - (sun - 8) ** 2 / 20 + rng.laplace(0, 0.2, rows))
price = 50 - 12 * np.log(growth) + rng.normal(0, 4, rows)
table = pd.DataFrame({"price": price, "rain": rain, "growth": growth, "sun": sun})

found = recausal.discover(table, knowledge="knowledge.yaml")
print(found, found.edges, found.checks, found.notes)
found.save("found")
found.plot()
graph = found.to_networkx()

fitted = recausal.make_estimator("abpnl", epochs=20).fit(table)
print(fitted.adjacency_, fitted.edges_, fitted.audit_["ordering"], fitted.audit_["pruning"])
