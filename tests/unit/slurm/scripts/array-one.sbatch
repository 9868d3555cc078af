#!/bin/bash
#SBATCH --array=5
true
