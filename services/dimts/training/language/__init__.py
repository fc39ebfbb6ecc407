"""Language models from web pages and text files. Needs no torch."""
