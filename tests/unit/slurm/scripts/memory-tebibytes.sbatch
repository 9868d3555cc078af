#!/bin/bash
#SBATCH --mem=1T
#SBATCH --time=UNLIMITED
true
