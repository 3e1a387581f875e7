"""From frame scores to a hypothesis."""
