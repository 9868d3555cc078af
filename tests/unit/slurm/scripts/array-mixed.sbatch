#!/bin/bash
#SBATCH --array=0,6,16-32:8,40-42%2
true
