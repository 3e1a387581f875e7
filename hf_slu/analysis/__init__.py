"""Error analysis: what a system gets wrong and why, and the page that shows it."""
