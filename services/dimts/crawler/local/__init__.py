"""Takes in the operator's own files, which are only ever read."""
