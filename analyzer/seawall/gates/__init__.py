"""Quality gates: their limits, lint, review and modes, and what they quarantine."""
