#!/bin/bash
#SBATCH -Jtight
#SBATCH -c4
#SBATCH -N2
#SBATCH -n6
#SBATCH -t90
#SBATCH -pshort
#SBATCH -oout.txt
srun ./a.out
