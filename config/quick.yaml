# The same rules on fewer and smaller problems. It runs in a few minutes, without network access.
scale: quick
download: false

experiments:
  pnl-4: {problems: 4, common: {rows: 1000}}
  pnl-15: {problems: 1, common: {variables: 7, rows: 600}}
  fmri: {problems: 2, common: {rows: 400}}
  fmri-bootstrap: {bootstrap: {runs: 2, rows: 300}}
  gss: {bootstrap: {runs: 4, rows: 400}}
  pbscm: {problems: 2, common: {variables: 8}}
  runtime: {problems: 2, common: &small {variables: 6, rate: 2.0, rows: 5000}}
  cases: {problems: 2, common: {rows: 10000}}
  football-bootstrap: {bootstrap: {runs: 4}}
  noise-sweep: {problems: 1, common: *small}
  robustness-measurements:
    problems: 1
    common: {variables: 3, rows: 400}
    settings: {20000-rows: null}
  robustness-counts:
    problems: 1
    common: {variables: 4, rows: 2000, rate: 1}
  accuracy-measurements: {problems: 2, common: {rows: 500}}
  accuracy-counts: {problems: 2, common: *small}
