#!/bin/bash
#SBATCH --array=1-9:0
true
