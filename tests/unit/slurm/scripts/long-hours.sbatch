#!/bin/bash
#SBATCH --time=100:00:01
true
