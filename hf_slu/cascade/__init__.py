"""The text models at work: on a row's text, or on what a recogniser hears.

Transformers takes seconds to import, so only a recogniser or a neural tagger brings it in.
"""
