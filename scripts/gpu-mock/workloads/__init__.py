"""What the jobs run. Each takes a Recorder, starts it, and saves it or runs out of memory."""
