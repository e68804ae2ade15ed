scale: mine
only: [mine, resampled, harvest]
methods:
  my-method:
    estimator: my_methods:correlated
    options: {above: 0.3}
experiments:
  mine:
    problems: 2
    batch: 2
    methods: [direct-lingam, my-method]
    settings:
      lines: {source: linear, variables: 3, rows: 60}
  resampled:
    problems: 1
    bootstrap: {runs: 10}
    methods: [direct-lingam]
    settings:
      lines: {source: linear, variables: 3, rows: 60}
  harvest:
    problems: 1
    methods: [auto]
    settings:
      harvest: {source: table, path: harvest.csv, truth: harvest-edges.csv}
