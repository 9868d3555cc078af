#!/bin/bash
#SBATCH -p gpu
#SBATCH --gres=gpu:a100:4
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
srun python train.py
