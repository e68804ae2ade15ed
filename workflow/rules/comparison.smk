rule record_config:
    output:
        f"{RESULTS_DIRECTORY}/config.json",
    params:
        config=serialise_config(),
    log:
        f"{LOG_DIRECTORY}/record_config.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/record_config.py"


rule record_provenance:
    input:
        get_score_and_summary_files(plan.get_runnable_experiments()),
        rules.record_config.output,
    output:
        f"{RESULTS_DIRECTORY}/provenance.json",
    log:
        f"{LOG_DIRECTORY}/record_provenance.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/record_provenance.py"


rule compare_results:
    input:
        get_score_and_summary_files(plan.get_runnable_experiments()),
        PUBLISHED_VALUES_PATH,
        find_replication_sources("comparison.verdicts"),
        config=rules.record_config.output[0],
    output:
        report(f"{RESULTS_DIRECTORY}/verdicts.csv", category="Verdicts"),
        report(f"{RESULTS_DIRECTORY}/claims.csv", category="Verdicts"),
        report(f"{RESULTS_DIRECTORY}/figure-edges.csv", category="Verdicts"),
    log:
        f"{LOG_DIRECTORY}/judge.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/compare_results.py"


rule write_report:
    input:
        rules.compare_results.output,
        get_replication_artifact_files(),
        find_replication_sources("report") + find_package_files("output/report/*.html"),
    output:
        f"{RESULTS_DIRECTORY}/report.html",
    log:
        f"{LOG_DIRECTORY}/report.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/write_report.py"


rule execute_notebook:
    input:
        lambda wildcards: get_score_and_summary_files([EXPERIMENT_BY_NOTEBOOK[wildcards.notebook]]),
        rules.record_config.output,
        find_replication_sources("audit"),
        notebook=lambda wildcards: Path(workflow.basedir, "workflow/notebooks", f"{wildcards.notebook}.ipynb"),
    output:
        f"{RESULTS_DIRECTORY}/notebooks/{{notebook}}.ipynb",
    log:
        f"{LOG_DIRECTORY}/notebooks/{{notebook}}.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/execute_notebook.py"
