#!/bin/bash
#SBATCH --nodes=3
srun hostname
