#!/bin/bash
#SBATCH --signal=NOPE@60
true
