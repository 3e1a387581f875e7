"""The sections of `run.py`."""
