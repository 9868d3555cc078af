#!/bin/bash
#SBATCH -J=odd
true
