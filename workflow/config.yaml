# A Sherpa card (its path, from this folder), or thrust, thrust-paper or thrust-hadrons.
card: thrust

# One batch job for each seed; give 8 or more. To add events later, raise it and run again.
seeds: 100
# Seeds that have finished keep the events they have.
events_per_seed: 1e6

# Further options of each command, as you would type them.
run_options: ""       # such as: --analysis ALEPH_2004_I636645 --analysis MY_ANALYSIS.cc
train_options: ""     # such as: --select thrust --replicas 50
validate_options: ""

# The command that starts nnrw on a worker, such as: apptainer exec nnrw.sif nnrw
# By default the nnrw that is installed with Snakemake, or else the one on the PATH.
nnrw: ""
