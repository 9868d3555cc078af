#!/bin/bash
#SBATCH -J kept
##SBATCH -J twice
# SBATCH -t 10
  #SBATCH -c 9
#sbatch -N 3
#SBATCH -t 20
true
