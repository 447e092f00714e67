#!/bin/bash
# Assay puts these commands at the top of each executor's batch script, without the comments.
if [ -z "${SLURM_STEP_ID-}" ]; then
  # Slurm tells only steps of a preemption in time, so the rest of the script runs as one.
  # Its warning of the time limit may be a minute early. Trials ignore URG, and executors heed it.
  lead=@lead@
  # shellcheck disable=SC2317
  warn() {
    end=$(SLURM_TIME_FORMAT=%s scontrol show job "$SLURM_JOB_ID" | sed -n 's/.* EndTime=\([0-9]*\) .*/\1/p')
    early=$((${end:-0} - $(date +%s) - lead))
    if [ "$early" -gt 0 ] && [ "$early" -le 60 ]; then sleep "$early"; fi
    scancel --signal=URG "$SLURM_JOB_ID"
  }
  trap 'warn &' USR1
  trap : TERM
  # Executors on one node divide its GPUs among themselves.
  unset SLURM_GPUS_PER_TASK
  srun --overlap --export=ALL --mpi=none --wait=0 --quiet @command@ -c "$(cat "$0")" &
  step=$!
  while kill -0 "$step" 2>/dev/null; do wait "$step" && status=0 || status=$?; done
  exit "${status-1}"
fi
