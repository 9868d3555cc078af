#!/bin/bash
#SBATCH --job=short --part=short --cpus-per-t=3 --out=o.txt
true
