# `make calibrate` copies calibration.json into the package. A rule cannot: the package's copy is an input of every
# fit of `auto`, so the dependency would be cyclic.
rule fit_calibration:
    input:
        estimates=lambda _: get_calibration_inputs(rules.estimate.output[0], method="auto"),
        problems=lambda _: get_calibration_inputs(rules.make_problems.output[0]),
        code=find_replication_sources("calibration_fit"),
    output:
        edges=f"{RESULTS_DIRECTORY}/arrows.csv",
        calibration=f"{RESULTS_DIRECTORY}/calibration.json",
    log:
        f"{LOG_DIRECTORY}/calibrate.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/fit_calibration.py"
