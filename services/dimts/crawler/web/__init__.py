"""Fetches from the web: safely, politely and one host at a time."""
