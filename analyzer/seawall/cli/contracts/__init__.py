"""The commands that work on contract files."""
