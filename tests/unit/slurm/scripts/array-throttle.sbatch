#!/bin/bash
#SBATCH -a 0-99%10
#SBATCH -t 0-00:30
true
