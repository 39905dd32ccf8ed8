"""The commands that answer an event, and their reports."""
