#!/bin/bash
# Größenverteilung
#SBATCH --job-name=größe-测试
echo 'naïve'
