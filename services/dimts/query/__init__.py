"""Searches, and serves the page, HTTP and gRPC."""
