#!/bin/bash

# Resources
#SBATCH -c 2

   
#SBATCH -t 15
set -e
#SBATCH -c 16
#SBATCH --no-such-option
true
