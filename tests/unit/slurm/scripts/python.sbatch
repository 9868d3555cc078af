#!/usr/bin/env python3
#SBATCH --cpus-per-task=2
"""Docstring."""
#SBATCH --mem=9G
print('hello')
