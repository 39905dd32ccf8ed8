"""A producer's side: read its schema, check it against the contracts, and give notice of changes."""
