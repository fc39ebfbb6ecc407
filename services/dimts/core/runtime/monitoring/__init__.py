"""What a running process tells about itself: logs, metrics and health. docs/monitoring.md lists them."""
