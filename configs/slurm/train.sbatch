#!/usr/bin/env bash
# Trains the paper's model on two machines of four GPUs. Submit it from the checkout, and again
# after it runs out of time: each step passes over what is done, or goes on with it.
#SBATCH --job-name=thread-full
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@120
#SBATCH --requeue
set -euo pipefail

launch() {
  srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" build/thread "$@"
}

[[ -e demos.h5 ]] || launch demos --family size,position,number --count 20000 -o demos.h5
[[ -e full.h5 ]] || launch train planner --demos demos.h5 --config full --device cuda --resume -o full.h5
