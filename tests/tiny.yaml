# Overrides config/quick.yaml. `mirror` is a local path that holds no file, so that no test uses the network.
scale: tiny
mirror: file:///dev/null
methods:
  abpnl: {options: {epochs: 40, learning_rate: 0.02}}
experiments:
  pnl-4: {problems: 2, common: {variables: 3, rows: 300}}
  pnl-15: {common: {variables: 4, rows: 200}}
  fmri: {problems: 1, methods: &fmri-methods [abpnl, direct-lingam], common: {rows: 250}}
  fmri-bootstrap: {methods: *fmri-methods, bootstrap: {runs: 1, rows: 200}}
  gss: {bootstrap: {runs: 1, rows: 200}}
  pbscm: {problems: 1, common: {variables: 8, rows: 2000}, settings: {rate-2.5: null, rate-3.5: null, rows-15000: null, rows-50000: null}}
  runtime: {problems: 1}
  cases: {problems: 1}
  football-bootstrap: {bootstrap: {runs: 1}}
  robustness-measurements: {methods: [resit-linear, pnl-likelihood], common: {rows: 150}}
  accuracy-measurements: {problems: 1, common: {rows: 150}}
  accuracy-counts: {problems: 1}
