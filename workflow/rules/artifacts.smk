rule write_table:
    input:
        get_artifact_inputs,
    output:
        report(f"{RESULTS_DIRECTORY}/tables/{{artifact}}.csv", caption="../report/artifact.rst", category="Tables"),
        f"{RESULTS_DIRECTORY}/tables/{{artifact}}.md",
        f"{RESULTS_DIRECTORY}/tables/{{artifact}}.tex",
    params:
        context=lambda wildcards: plan.build_context_arguments(wildcards.artifact, RESULTS_DIRECTORY),
        caption=lambda wildcards: get_artifact_spec(wildcards.artifact).title,
    log:
        f"{LOG_DIRECTORY}/exhibits/{{artifact}}.log",
    benchmark:
        f"{LOG_DIRECTORY}/exhibits/{{artifact}}.tsv"
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/write_table.py"


rule write_figure:
    input:
        get_artifact_inputs,
    output:
        report(f"{FIGURES_DIRECTORY}/{{artifact}}.png", caption="../report/artifact.rst", category="Figures"),
        f"{FIGURES_DIRECTORY}/{{artifact}}.pdf",
    params:
        context=lambda wildcards: plan.build_context_arguments(wildcards.artifact, RESULTS_DIRECTORY),
        caption=lambda wildcards: get_artifact_spec(wildcards.artifact).title,
    log:
        f"{LOG_DIRECTORY}/exhibits/{{artifact}}.log",
    benchmark:
        f"{LOG_DIRECTORY}/exhibits/{{artifact}}.tsv"
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/write_figure.py"
