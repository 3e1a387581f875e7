"""How far to believe a hypothesis: its concepts, its words, and whether to accept it."""
