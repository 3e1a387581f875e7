"""The Transformers classes: configuration, network, tokenizer, feature extractor and processor."""
