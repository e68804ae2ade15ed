rule score_estimates:
    input:
        estimates=get_estimate_files,
        problems=get_batch_directories,
        code=find_replication_sources("stages.scores"),
    output:
        f"{RESULTS_DIRECTORY}/scores/{{experiment}}.csv",
    log:
        f"{LOG_DIRECTORY}/scores/{{experiment}}.log",
    benchmark:
        f"{LOG_DIRECTORY}/scores/{{experiment}}.tsv"
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/score_estimates.py"


rule summarise_scores:
    input:
        scores=rules.score_estimates.output[0],
        code=find_replication_sources("stages.summaries"),
    output:
        f"{RESULTS_DIRECTORY}/summaries/{{experiment}}.csv",
    log:
        f"{LOG_DIRECTORY}/summaries/{{experiment}}.log",
    benchmark:
        f"{LOG_DIRECTORY}/summaries/{{experiment}}.tsv"
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/summarise_scores.py"
