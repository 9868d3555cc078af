#!/bin/bash
#SBATCH --job-name
#SBATCH later
true
