"""What `memviz record` runs inside a job. docs/record.md describes it.

startup   waits for the job to import torch
recorder  waits for CUDA to start, and decides when to dump
signals   SIGTERM, SIGURG and the timer
counters  the devices' figures
tensors   which blocks are parameters, gradients and optimizer state
files     names and writes the snapshots
marks     tells memviz what happened
guard     keeps the hook's faults from the job
"""
