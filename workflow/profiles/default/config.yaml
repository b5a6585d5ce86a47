# Snakemake applies this on top of any other profile.
retries: 3
keep-going: true
rerun-incomplete: true
show-failed-logs: true
