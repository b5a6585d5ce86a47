executor: htcondor
jobs: 200
latency-wait: 60
# A job that is still held after ten minutes, as for its memory, counts as failed and is retried.
htcondor-held-timeout: 600
default-resources:
  htcondor_request_mem_mb: 2000 * attempt
  getenv: "'HOME, PATH, LD_LIBRARY_PATH, PYTHONPATH, LHAPDF_*, RIVET_*, SHERPA_*'"
  # Each classad_NAME becomes +NAME, for what a site asks of its jobs:
  # classad_MaxRuntime: 7200 * attempt
