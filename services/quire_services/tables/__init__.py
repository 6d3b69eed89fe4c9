"""Tables as data: querying them, and checking a figure in its row and column."""
