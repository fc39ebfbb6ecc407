"""dimts finds Amharic speech and makes what was said searchable."""
