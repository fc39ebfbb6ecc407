"""A whole cluster on one machine's loopback, for development and tests: `python -m tools.cluster --help`."""
