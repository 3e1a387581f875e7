"""One alignment, counts that add up, and one file for each metric."""
