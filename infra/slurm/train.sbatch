#!/usr/bin/env bash
# sbatch infra/slurm/train.sbatch multi-speaker --root URI --set train.batch_size=512
#
# The arguments are those of `rejoinder train`, which must be on the PATH. Two minutes before the
# time limit, the job writes a checkpoint and ends. Submit it again to go on.
#SBATCH --job-name=rejoinder
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=4
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@120
#SBATCH --requeue
set -euo pipefail

MASTER_ADDR=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
export MASTER_ADDR MASTER_PORT=$((20000 + SLURM_JOB_ID % 10000)) WORLD_SIZE=$SLURM_NTASKS
# From Slurm 22.05 to 23.02, srun does not inherit --cpus-per-task.
export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# shellcheck disable=SC2016  # each task expands its own rank
srun bash -c 'RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID exec rejoinder train "$@"' task "$@"
