rule download_file:
    output:
        f"{RAW_DATA_DIRECTORY}/{{name}}",
    wildcard_constraints:
        name="|".join(CHECKSUMS),
    log:
        "logs/download/{name}.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/download_file.py"


rule extract_gss:
    input:
        surveys=plan.get_gss_files(),
        code=find_code_dependencies("recausal.datasets.loaders.paper_data"),
    output:
        table=GSS_EXTRACT_PATH,
        criteria=GSS_CRITERIA_PATH,
    log:
        "logs/extract_gss.log",
    conda:
        CONDA_ENVIRONMENT
    script:
        "../scripts/extract_gss.py"
