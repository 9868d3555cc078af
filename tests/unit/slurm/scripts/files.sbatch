#!/bin/bash
#SBATCH --chdir=/tmp
#SBATCH -i in.txt
#SBATCH -o /tmp/%u-%4j.out
#SBATCH -e /dev/null
#SBATCH --open-mode=append
cat
