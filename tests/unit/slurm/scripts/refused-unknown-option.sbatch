#!/bin/bash
#SBATCH -J ok
#SBATCH --memory=4G
true
