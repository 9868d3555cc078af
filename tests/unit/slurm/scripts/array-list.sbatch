#!/bin/bash
#SBATCH --array 7,1,4,4
true
