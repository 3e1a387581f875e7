"""Recipes, batches, transfer between stages and the CTC loop."""
