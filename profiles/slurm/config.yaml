# snakemake --profile profiles/slurm; see docs/cluster.md.
executor: slurm
jobs: 20
cores: 16
latency-wait: 60
# default-resources:
#   slurm_account: my-account
# set-resources:
#   train: {slurm_partition: gpu}
#   evaluate: {slurm_partition: gpu}
#   ship_train: {slurm_partition: gpu}
