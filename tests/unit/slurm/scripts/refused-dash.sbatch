#!/bin/bash
#SBATCH –time=10
true
