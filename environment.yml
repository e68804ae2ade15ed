name: recausal
channels: [conda-forge]
dependencies:
  - python=3.15
  - pip
  # conda-forge has no snakemake, and its PyTorch and JupyterLab do not solve with this Python.
  - pip:
      - --constraint requirements.lock
      - --editable .[workflow,torch]
      - jupyterlab
