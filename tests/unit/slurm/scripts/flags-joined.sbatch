#!/bin/bash
#SBATCH -HJ joined
true
