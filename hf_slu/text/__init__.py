"""Tagged text, its label transforms and its normalisation."""
