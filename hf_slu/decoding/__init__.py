"""From frame scores to a hypothesis."""

# Importing it registers our classes, which cannot be done from inside one of their modules.
import transformers  # noqa: F401
