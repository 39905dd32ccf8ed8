"""Column lineage: what a change to a source's column reaches."""
