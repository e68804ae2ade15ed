# Cluster profiles set resources by this rule's name.
rule estimate:
    input:
        problems=rules.make_problems.output[0],
        code=find_estimate_sources,
    output:
        f"{RESULTS_DIRECTORY}/estimates/{{experiment}}/{{method}}/{{batch}}.jsonl",
    params:
        seed=config["seed"],
        method=create_fit_argument_getter("method"),
        options=create_fit_argument_getter("options"),
        resampling=create_fit_argument_getter("resampling"),
        timed=create_fit_argument_getter("timed"),
    # A fit uses one core. A timed fit reserves all cores, so that no other job runs concurrently.
    threads: lambda wildcards: workflow.cores if plan.get_experiment_config(wildcards.experiment).get("timed") else 1
    log:
        f"{LOG_DIRECTORY}/estimates/{{experiment}}/{{method}}/{{batch}}.log",
    benchmark:
        f"{LOG_DIRECTORY}/estimates/{{experiment}}/{{method}}/{{batch}}.tsv"
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/estimate_graphs.py"
