rule make_problems:
    input:
        data=lambda wildcards: plan.get_data_files(wildcards.experiment),
        code=find_problem_sources,
    output:
        directory(f"{PROBLEMS_DIRECTORY}/{{experiment}}/{{batch}}"),
    params:
        seed=config["seed"],
        settings=lambda wildcards: plan.get_settings(wildcards.experiment),
    log:
        f"{LOG_DIRECTORY}/problems/{{experiment}}/{{batch}}.log",
    benchmark:
        f"{LOG_DIRECTORY}/problems/{{experiment}}/{{batch}}.tsv"
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/make_problems.py"
