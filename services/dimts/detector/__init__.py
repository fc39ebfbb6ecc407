"""Decodes a recording, finds its speech, and keeps it if that is Amharic."""
