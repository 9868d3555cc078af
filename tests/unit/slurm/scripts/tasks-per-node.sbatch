#!/bin/bash
#SBATCH --tasks-per-node=3
#SBATCH -N 2
true
