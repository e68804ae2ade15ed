#!/usr/bin/env bash
# Runs the quick scale through a one-node SLURM on loopback, and compares its scores with those of `make quick`.
# Run it from the project's root after `make quick`, as root, with Debian's slurm-wlm installed.
# Arguments are appended to --config, such as 'only=[pnl-4]'.
set -euo pipefail
export PATH="$PWD/.venv/bin:$PATH"
state_directory=$(mktemp -d)
chmod 755 "$state_directory"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$state_directory"' EXIT

export SLURM_CONF="$state_directory/slurm.conf"
cat > "$SLURM_CONF" <<CONF
ClusterName=loopback
SlurmctldHost=$(hostname -s)(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmctldPort=16817
SlurmdPort=16818
AuthInfo=socket=$state_directory/munge.socket
StateSaveLocation=$state_directory/controller
SlurmdSpoolDir=$state_directory/node
SlurmctldPidFile=$state_directory/slurmctld.pid
SlurmdPidFile=$state_directory/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=4000
PartitionName=all Nodes=ALL Default=YES
CONF

# Snakemake clears the SLURM variables before it calls srun, which would then ask DNS for a cluster.
mkdir "$state_directory/bin"
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" > "$state_directory/bin/srun"
chmod +x "$state_directory/bin/srun"
export PATH="$state_directory/bin:$PATH"

mungekey --create --keyfile "$state_directory/munge.key"
munged --foreground --force --key-file "$state_directory/munge.key" --socket "$state_directory/munge.socket" \
    --pid-file "$state_directory/munged.pid" --seed-file "$state_directory/munge.seed" 2> "$state_directory/munged.log" &
sleep 1
slurmctld -D 2> "$state_directory/slurmctld.log" &
slurmd -D 2> "$state_directory/slurmd.log" &
timeout 30 bash -c 'until sinfo --noheader --format %t | grep -qx idle; do sleep 1; done' || { tail "$state_directory"/*.log; exit 1; }

# This cluster has no accounting, so job states come from squeue.
snakemake --workflow-profile profiles/slurm --cores "$(nproc)" --configfile config/quick.yaml \
    --slurm-no-account --slurm-status-command squeue --slurm-init-seconds-before-status-checks 5 \
    --config scale=quick-slurm "$@"

python - <<'PYTHON'
from pathlib import Path

import pandas as pd

paths = sorted(Path("results/quick-slurm/scores").glob("*.csv"))
assert paths
for path in paths:
    scores = pd.read_csv(path).drop(columns="seconds")
    expected_scores = pd.read_csv(Path("results/quick/scores", path.name)).drop(columns="seconds")
    pd.testing.assert_frame_equal(scores, expected_scores, obj=path.name)
print(f"The scores of {len(paths)} experiments are the same through SLURM.")
PYTHON
