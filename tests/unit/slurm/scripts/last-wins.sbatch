#!/bin/bash
#SBATCH -t 10
#SBATCH -J first
#SBATCH --time=30
#SBATCH --job-name second
#SBATCH --mem=1G --mem=3G
true
