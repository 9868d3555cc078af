#!/bin/bash
#SBATCH --nodes=2-4
true
