#!/bin/bash
#SBATCH	--job-name	tabbed
#SBATCH	-t	5:30	# rounded up
#SBATCH   --mem=500M  
true
