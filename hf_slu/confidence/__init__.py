"""How far to believe a hypothesis: its concepts, its words, and whether to accept it."""

# Importing it registers our classes, which cannot be done from inside one of their modules.
import transformers  # noqa: F401
