# For `snakemake --sdm conda`. Snakemake builds it in a separate directory, so jobs.post-deploy.sh installs the project.
channels: [conda-forge]
dependencies:
  - python=3.15
  - pip
