#!/bin/bash -l
#SBATCH -A project -t 10:00 -n 2
module load gcc
