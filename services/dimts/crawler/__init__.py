"""Finds and downloads audio, and keeps Amharic page text."""
