# `make sensitivity`: how much the results depend on the settings that the publications do not state.
scale: sensitivity
seed: 1  # The reported problems have seed 0.
only:
  [screen-4, screen-sim1, finals-15, finals-sim2, counts-as-reported, counts-weak-alpha, counts-strong-alpha,
   counts-wide-alpha, counts-rarest-noise, counts-rarer-noise, counts-commoner-noise, counts-commonest-noise,
   counts-independent-edges, counts-even-parents]

# Named by input, learning rate and epochs. `abpnl` itself is scaled-005-200, and `abpnl-released` raw-001-100.
methods:
  raw-001-200: {estimator: abpnl, options: {standardise: false, learning_rate: 0.001, epochs: 200}}
  raw-001-500: {estimator: abpnl, options: {standardise: false, learning_rate: 0.001, epochs: 500}}
  raw-005-100: {estimator: abpnl, options: {standardise: false, learning_rate: 0.005, epochs: 100}}
  raw-005-200: {estimator: abpnl, options: {standardise: false, learning_rate: 0.005, epochs: 200}}
  raw-005-500: {estimator: abpnl, options: {standardise: false, learning_rate: 0.005, epochs: 500}}
  scaled-001-100: {estimator: abpnl, options: {standardise: true, learning_rate: 0.001, epochs: 100}}
  scaled-001-200: {estimator: abpnl, options: {standardise: true, learning_rate: 0.001, epochs: 200}}
  scaled-001-500: {estimator: abpnl, options: {standardise: true, learning_rate: 0.001, epochs: 500}}
  scaled-005-100: {estimator: abpnl, options: {standardise: true, learning_rate: 0.005, epochs: 100}}
  scaled-005-500: {estimator: abpnl, options: {standardise: true, learning_rate: 0.005, epochs: 500}}
  scaled-020-200: {estimator: abpnl, options: {learning_rate: 0.02}}
  separate-batches: {estimator: abpnl, options: {shared_batches: false}}
  best-first: {estimator: abpnl, options: {best_first: true}}
  all-as-released:
    estimator: abpnl
    options: {standardise: false, learning_rate: 0.001, epochs: 100, shared_batches: false, best_first: true}

experiments:
  screen-4:
    problems: 40
    batch: 40
    methods: &screened
      [abpnl, abpnl-released, all-as-released, separate-batches, best-first,
       raw-001-200, raw-001-500, raw-005-100, raw-005-200, raw-005-500,
       scaled-001-100, scaled-001-200, scaled-001-500, scaled-005-100, scaled-005-500, scaled-020-200]
    common: {variables: 4, rows: 2000}
    settings: &mechanisms
      linear: {source: linear}
      nonlinear: {source: nonlinear}

  screen-sim1:
    problems: 5
    batch: 5
    methods: *screened
    common_options: &fmri-split {held_out_share: 0.2}
    settings:
      sim1: {source: netsim, rows: 5000, path: data/raw/netsim/sim1.mat}

  # The reported setting, and the three that are closest to the paper in the screening experiments.
  finals-15:
    problems: 12
    batch: 6
    methods: &finalists [abpnl, raw-005-100, raw-005-200, scaled-005-100]
    common: {variables: 15, rows: 2000}
    settings: *mechanisms

  finals-sim2:
    problems: 4
    batch: 4
    methods: *finalists
    common_options: *fmri-split
    settings:
      sim2: {source: netsim, rows: 5000, path: data/raw/netsim/sim2.mat}

  # The slides' Tables 1 and 2. Each later experiment differs from this one in one option.
  counts-as-reported: &counts
    problems: 10
    batch: 10
    methods: [pgf, cumulant, pc, ges, ocd]
    common: &slides {source: branching, variables: 10, rows: 30000, rate: 3.0}
    settings:
      rate-2.0: {rate: 2.0}
      rate-2.5: {rate: 2.5}
      default: {}
      rate-3.5: {rate: 3.5}
      rows-5000: {rows: 5000}
      rows-15000: {rows: 15000}
      rows-50000: {rows: 50000}
  counts-weak-alpha: {<<: *counts, common: {<<: *slides, alpha: [0.1, 0.3]}}
  counts-strong-alpha: {<<: *counts, common: {<<: *slides, alpha: [0.3, 0.7]}}
  counts-wide-alpha: {<<: *counts, common: {<<: *slides, alpha: [0.1, 0.9]}}
  counts-rarest-noise: {<<: *counts, common: {<<: *slides, noise_mean: 0.02}}
  counts-rarer-noise: {<<: *counts, common: {<<: *slides, noise_mean: 0.05}}
  counts-commoner-noise: {<<: *counts, common: {<<: *slides, noise_mean: 0.2}}
  counts-commonest-noise: {<<: *counts, common: {<<: *slides, noise_mean: 2}}
  counts-independent-edges: {<<: *counts, common: {<<: *slides, graphs: independent}}
  counts-even-parents: {<<: *counts, common: {<<: *slides, graphs: even}}
