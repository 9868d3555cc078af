#!/bin/bash
#SBATCH --mem=4Gi
true
