"""What every service runs on: the worker loop, child processes and logs."""
