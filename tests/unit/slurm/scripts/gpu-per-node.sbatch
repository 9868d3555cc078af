#!/bin/bash
#SBATCH --gpus-per-node=v100:2
#SBATCH --cpus-per-gpu=3
true
