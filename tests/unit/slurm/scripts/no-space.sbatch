#!/bin/bash
#SBATCH--time=7
#SBATCH
#SBATCH # only a comment
true
