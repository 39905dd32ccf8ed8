"""Contracts and registry entries: their formats, and loading, comparing, editing and syncing them."""
