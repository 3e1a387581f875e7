"""Manifests, one reader for each file format, and one builder for each corpus."""
