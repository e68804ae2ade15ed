"""The library calls that the manual of commit e222270 shows."""

import recausal

result = recausal.discover("harvest.csv", knowledge="knowledge.yaml", kinds={"sun": "binary"})
print(result, result.edges, result.checks, result.notes, result.kinds)
result.save("found")
result.plot()
graph = result.to_networkx()
print(result.to_dagitty())

effect = result.effect("growth", "price", values=(1, 2))
print(effect.estimate, effect.low, effect.high, effect.range, effect.depends_on, effect.adjusted_for, effect.notes)

node = result.estimator.nodes_["price"]
print(node.parents, node.family, node.evidence, node.converged)
print(node.logpdf(result.data), node.cdf(result.data), node.sample(result.data, rng=0))
