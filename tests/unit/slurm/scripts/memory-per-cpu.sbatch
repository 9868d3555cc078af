#!/bin/bash
#SBATCH --mem-per-cpu 4000
#SBATCH -n 4
#SBATCH --time=0
true
