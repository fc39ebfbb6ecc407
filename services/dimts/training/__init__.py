"""Recipes that make the models. Only this package needs torch."""
