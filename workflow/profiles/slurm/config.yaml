executor: slurm
jobs: 200
latency-wait: 60
# Slurm itself restarts a job that was pre-empted or lost its node.
slurm-requeue: true
# On a cluster without job accounting, Snakemake waits for ever unless this is set:
# slurm-status-command: squeue
default-resources:
  # slurm_account: my_account
  # slurm_partition: my_partition
  # A job that ran out of memory or time (in minutes) gets more at its next attempt.
  mem_mb: 2000 * attempt
  runtime: 120 * attempt
