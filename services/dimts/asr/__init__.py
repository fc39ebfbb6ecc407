"""Writes the transcript of each recording that was kept."""
