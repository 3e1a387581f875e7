"""Small models that several parts share, and the short loop that fits them."""
