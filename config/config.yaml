# The papers' scale. config/schema.yaml describes every key; the other scales override this file.
scale: paper
seed: 0
only: []
download: true
mirror: https://raw.githubusercontent.com
gss_files: []
verify: {sample: 20, seed: null}

methods:
  # As published, RESIT's joint independence test uses unstandardised columns.
  resit-linear: &published-resit {options: {standardise: false}}
  resit-gam: *published-resit
  resit-gp: *published-resit
  # The defaults of the authors' code, for comparison with the calibrated settings of `abpnl`.
  abpnl-released:
    estimator: abpnl
    options: {standardise: false, learning_rate: 0.001, epochs: 100}
    joins: [pnl-4, fmri]
  direct-lingam-lasso:
    estimator: recausal.replication.plain_lasso:PlainLassoLiNGAM
    joins: [pnl-4, pnl-15, fmri]
  # As published, PGF has no minimum effective sample size.
  pgf: {options: {fewest_effective_rows: 0}}

experiments:
  pnl-4:
    problems: 100
    batch: 50
    methods: &continuous [abpnl, resit-linear, resit-gam, resit-gp, direct-lingam, pnl-likelihood]
    common: {variables: 4, rows: 2000}
    settings: &mechanisms
      linear: {source: linear}
      nonlinear: {source: nonlinear}

  pnl-15:
    problems: 100
    batch: 10
    methods: *continuous
    common: {variables: 15, rows: 2000}
    settings: *mechanisms

  fmri:
    problems: 10
    batch: 5
    methods: *continuous
    options: &fmri-split
      abpnl: {held_out_share: 0.2}
      abpnl-released: {held_out_share: 0.2}
    common: {source: netsim, rows: 5000}
    settings: &simulations
      sim1: {path: data/raw/netsim/sim1.mat}
      sim2: {path: data/raw/netsim/sim2.mat}

  fmri-bootstrap:
    problems: 1
    bootstrap: {runs: 10, rows: 5000, repeats: true}
    methods: *continuous
    options: *fmri-split
    common: {source: netsim}
    settings: *simulations

  gss:
    problems: 1
    bootstrap: {runs: 10, rows: 600, repeats: true}
    methods: *continuous
    options:  # Income in dollars would dominate RESIT's joint independence test.
      resit-linear: &unitless {standardise: true}
      resit-gam: *unitless
      resit-gp: *unitless
    settings:
      gss: {source: gss, path: data/extracts/gss.csv}

  pbscm:
    problems: 100
    batch: 25
    methods: &counts [pgf, cumulant, pc, ges, ocd, pbscm-likelihood]
    common: &slides {source: branching, variables: 10, rows: 30000, rate: 3.0}
    settings:
      rate-2.0: {rate: 2.0}
      rate-2.5: {rate: 2.5}
      default: {}
      rate-3.5: {rate: 3.5}
      rows-5000: {rows: 5000}
      rows-15000: {rows: 15000}
      rows-50000: {rows: 50000}

  runtime:
    problems: 30
    batch: 30
    timed: true
    methods: *counts
    common: *slides
    settings: {default: {}}

  cases:
    problems: 100
    batch: 100
    methods: *counts
    common: {source: case-study, rows: 30000}
    settings:
      3-vertices: {edges: [[1, 3], [2, 3]]}
      4-vertices: {edges: [[1, 2], [1, 3], [2, 3], [4, 2]]}
      5-vertices: {edges: [[1, 3], [2, 3], [3, 4], [3, 5], [4, 5]]}

  football:
    problems: 1
    methods: *counts
    settings: &football
      football: {source: football, path: data/raw/football/foot_ball_event_table.csv}

  football-bootstrap:
    problems: 1
    bootstrap: {runs: 100, repeats: true}
    methods: *counts
    settings: *football

  noise-sweep:
    problems: 10
    batch: 5
    methods: *counts
    common: *slides
    settings:
      mean-0.05: {noise_mean: 0.05}
      mean-0.1: {noise_mean: 0.1}
      mean-0.2: {noise_mean: 0.2}
      mean-0.5: {noise_mean: 0.5}
      mean-1: {noise_mean: 1}
      mean-2: {noise_mean: 2}
      mean-3: {noise_mean: 3}

  # Generators that deviate from the papers'. Each setting differs from the first in one option.
  robustness-measurements:
    problems: 20
    batch: 10
    methods: *continuous
    options: {resit-linear: *unitless, resit-gam: *unitless, resit-gp: *unitless}
    common: &varied {source: varied, variables: 4, rows: 2000}
    settings:
      laplace-noise: {}
      gaussian-noise: {noise: gaussian}
      exponential-noise: {noise: exponential}
      student-noise: {noise: student}
      two-peaked-noise: {noise: two-peaked}
      uniform-noise: {noise: uniform}
      polynomials: {curves: polynomials}
      kinks: {curves: kinks}
      product-of-parents: {product: true}
      rounded-values: {rounding: 0.5}
      200-rows: {rows: 200}
      20000-rows: {rows: 20000}
      no-edges: {edges: false}
      hidden-cause: {hidden: 1}

  robustness-counts:
    problems: 20
    batch: 20
    methods: *counts
    common: {source: branching, variables: 6, rows: 5000, rate: 1.5, noise_mean: 0.3}
    settings:
      mean-0.3: {}
      mean-10: {noise_mean: 10}
      mean-1000: {noise_mean: 1000}
      negative-binomial-noise: {dispersion: 3}
      binomial-noise: {dispersion: 0.5}
      200-rows: {rows: 200}
      20000-rows: {rows: 20000}
      no-edges: {rate: 0}
      hidden-cause: {hidden: 1}

  accuracy-measurements:
    problems: 100
    batch: 50
    methods: [pnl-likelihood]
    common: *varied
    settings:
      gaussian-noise: {noise: gaussian}
      laplace-noise: {}
      exponential-noise: {noise: exponential}
      student-noise: {noise: student}
      two-peaked-noise: {noise: two-peaked}
      product-of-parents: {product: true}
      10-independent: {variables: 10, edges: false}
      linear-gaussian-pair: {variables: 2, noise: gaussian, curves: lines, distorted: false}

  accuracy-counts:
    problems: 50
    batch: 50
    methods: [pbscm-likelihood]
    common: *slides
    settings:
      default: {}
      means-1-to-3: {noise_mean: 2}
      poisson-pair: {variables: 2, rate: 0.5}
