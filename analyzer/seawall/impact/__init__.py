"""`seawall impact`: what depends on a table or a column."""
