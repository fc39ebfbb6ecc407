"""Decoding, encoding and measuring sound."""
