# snakemake --workflow-profile profiles/slurm
# Add your site's `slurm_account` and `slurm_partition` to the default resources if it needs them.
executor: slurm
jobs: 100
cores: 4  # A timed job reserves this many.
keep-going: true
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
latency-wait: 60

# Minutes and megabytes, well above the maximum that results/published/costs.csv shows for each rule.
default-resources: {runtime: 5, mem_mb: 1000}
set-resources:
  estimate: {runtime: 30, mem_mb: 2000}
  make_problems: {runtime: 5, mem_mb: 1500}
  write_figure: {runtime: 5, mem_mb: 2500}
  execute_notebook: {runtime: 10, mem_mb: 1500}
  verify: {runtime: 30, mem_mb: 2000}
