#!/bin/bash
#SBATCH --cpus-per-task=$CORES
true
