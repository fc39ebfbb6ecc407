"""Recipes for the small models that tell Amharic from its relatives."""
