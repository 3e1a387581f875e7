"""One reader for each file format that corpora come in."""
