#!/bin/bash
#SBATCH -J "unfinished
true
