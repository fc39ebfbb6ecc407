"""Index schema, analysis, the query tree, verification and ranking."""
