keep-going: true  # A failed download must not stop the jobs that do not depend on it.
rerun-incomplete: true
show-failed-logs: true
scheduler: greedy
