#!/bin/bash
#SBATCH --job-name=array
#SBATCH --array=1-20
#SBATCH --output=logs/%x_%A_%a.out
#SBATCH --error=logs/%x_%A_%a.err
sed -n "${SLURM_ARRAY_TASK_ID}p" inputs.txt
