"""The digest: what needs attention, and how quickly each tier recovers."""
