#!/bin/bash
#SBATCH --array=3-20:4
true
