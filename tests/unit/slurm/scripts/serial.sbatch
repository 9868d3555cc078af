#!/bin/bash
#SBATCH --job-name=serial_test    # Job name
#SBATCH --mail-type=END,FAIL      # Mail events
#SBATCH --mail-user=me@example.org
#SBATCH --ntasks=1                # One CPU
#SBATCH --mem=1gb                 # Memory
#SBATCH --time=00:05:00           # hrs:min:sec
#SBATCH --output=serial_%j.log
pwd; hostname; date
