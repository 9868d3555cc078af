#!/bin/bash
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH -t 4:00:00
#SBATCH --export=ALL,MODE=fast
trap 'touch stop' USR1
./run &
wait
