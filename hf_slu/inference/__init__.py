"""The pipeline, where a model folder's parts meet."""
