"""The pipeline, where a model folder's parts meet."""

# Importing it registers our classes, which cannot be done from inside one of their modules.
import transformers  # noqa: F401
