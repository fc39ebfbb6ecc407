"""Carries a collection to another place as one archive, and rebuilds a lost catalog from the blobs."""
