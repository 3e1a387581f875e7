"""Where each corpus keeps its files, and how they divide into splits."""
