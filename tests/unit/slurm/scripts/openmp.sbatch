#!/bin/bash
#SBATCH -J omp
#SBATCH -N 1
#SBATCH -n 1
#SBATCH -c 8
#SBATCH --mem-per-cpu=2G
#SBATCH -t 2:00:00
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
./solver
