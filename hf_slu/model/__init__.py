"""The Transformers classes: configuration, network, tokenizer, feature extractor and processor."""

# Importing it registers our classes, which cannot be done from inside one of their modules.
import transformers  # noqa: F401
