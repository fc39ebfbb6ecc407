"""Makes the index agree with the catalog."""
