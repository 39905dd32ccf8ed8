"""The commands that review and promote quality gates."""
