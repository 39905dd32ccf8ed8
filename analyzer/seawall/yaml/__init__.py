"""One YAML tree, which reads, writes and edits."""
