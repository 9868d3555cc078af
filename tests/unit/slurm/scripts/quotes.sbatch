#!/bin/bash
#SBATCH --job-name="my first job"
#SBATCH -o 'results dir/out #1.txt'
#SBATCH --error="it's.err"
true
