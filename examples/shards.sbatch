#!/usr/bin/env bash
# A Slurm job array of shards, and the job that joins them:
#
#   sbatch --array=0-99 examples/shards.sbatch STUDY OUTPUT --toys 1e8
#   sbatch --dependency=afterany:JOB --wrap 'build/bin/cosmobelt merge OUTPUT/shard* --output OUTPUT/merged'
#
# Run `./run build` first. To resume killed shards, submit the same array again.
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --time=1:00:00
set -euo pipefail
exec build/bin/cosmobelt neyman "$1" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" \
  --output "$2/shard$SLURM_ARRAY_TASK_ID" "${@:3}"
