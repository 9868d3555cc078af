#!/bin/bash
#SBATCH --gres gpu
true
