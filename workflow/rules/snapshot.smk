# Only these rules read the snapshot, so a fresh clone still computes every result.
# A rule without outputs runs whenever it is a target, and never otherwise.


rule publish:
    input:
        rules.record_provenance.output,
    log:
        "logs/publish.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/publish_run.py"


rule redraw:
    log:
        "logs/redraw.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/redraw_snapshot.py"


rule refresh:
    log:
        "logs/refresh.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/refresh_snapshot.py"


rule redraw_figure:
    input:
        get_snapshot_artifact_inputs,
    output:
        multiext("figures/redrawn/{artifact}", ".png", ".pdf"),
    log:
        "logs/redrawn/{artifact}.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/redraw_artifact.py"


use rule redraw_figure as redraw_table with:
    output:
        multiext("results/redrawn/tables/{artifact}", ".csv", ".md", ".tex"),


rule verify:
    params:
        sample=config["verify"]["sample"],
        seed=config["verify"]["seed"],
    log:
        "logs/verify.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/verify_snapshot.py"
