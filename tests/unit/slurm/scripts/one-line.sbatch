#!/bin/bash
#SBATCH -N 2 --ntasks-per-node=4 -c 2 --mem 2048 -t 1-02 -J many
srun ./a.out
