"""`snakemake --cores N` replicates both papers. Add `--configfile config/quick.yaml` for the quick scale."""

from snakemake.utils import min_version

min_version("9.0")


configfile: "config/config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/problems.smk"
include: "workflow/rules/estimates.smk"
include: "workflow/rules/scores.smk"
include: "workflow/rules/calibration.smk"
include: "workflow/rules/artifacts.smk"
include: "workflow/rules/comparison.smk"
include: "workflow/rules/snapshot.smk"


# On a cluster, only the fits take long enough to justify the scheduling overhead.
localrules:
    all,
    data,
    evaluate,
    sensitivity,
    download_file,
    extract_gss,
    make_problems,
    score_estimates,
    summarise_scores,
    fit_calibration,
    write_table,
    write_figure,
    record_config,
    record_provenance,
    compare_results,
    write_report,
    execute_notebook,
    publish,
    refresh,
    redraw,
    redraw_figure,
    redraw_table,


rule all:
    default_target: True
    input:
        get_replication_artifact_files(),
        rules.write_report.output,
        rules.record_provenance.output,
        get_notebook_files(),


rule data:
    input:
        collect(rules.download_file.output, name=REPLICATION_CHECKSUMS),
        rules.extract_gss.output,


# With `--configfile config/evaluate.yaml`.
rule evaluate:
    input:
        get_auxiliary_run_files("evaluation"),


# With `--configfile config/sensitivity.yaml`.
rule sensitivity:
    input:
        get_auxiliary_run_files("sensitivity"),
