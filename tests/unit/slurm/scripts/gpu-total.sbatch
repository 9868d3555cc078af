#!/bin/bash
#SBATCH -G 4
#SBATCH -N 2
#SBATCH --mem-per-gpu=10G
true
