#SBATCH -t 5
true
