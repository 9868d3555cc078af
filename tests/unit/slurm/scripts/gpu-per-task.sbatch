#!/bin/bash
#SBATCH --ntasks=4
#SBATCH --gpus-per-task=1
srun ./rank
