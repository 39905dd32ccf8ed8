"""`seawall impact`, and the line that other commands show of it."""
