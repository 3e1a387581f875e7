"""Tiny invented corpora in each distribution's layout, with its known damage."""
