#!/bin/bash
#SBATCH --job-name=a\#b
#SBATCH -o out#comment
#SBATCH -e "say \"hi\".err"
true
