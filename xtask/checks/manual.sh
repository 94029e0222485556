#!/bin/bash
# Runs the script $1, made of a page's commands, with stand-ins for what is slow or needs a cluster.
set -eo pipefail

cargo() {
    case "$*" in
    "xtask test") ;;
    # Without optimising, which shares the tests' build.
    "run --release --example "*) command cargo run "${@:3}" ;;
    *) command cargo "$@" ;;
    esac
}

# shellcheck source=/dev/null
sbatch() (export SLURM_JOB_ID=1234 SLURM_CPUS_PER_TASK=2 && . "$1")

srun() {
    while [[ $1 = -* ]]; do shift; done
    mpirun -n 2 "$@"
}

# shellcheck source=/dev/null
. /usr/share/modules/init/bash

# Where a page says `./app`, it means the reader's own program.
mpicxx -fopenmp app.cc -o app

trap 'echo "this command failed: $BASH_COMMAND" >&2' ERR
# shellcheck source=/dev/null
. "$1"
