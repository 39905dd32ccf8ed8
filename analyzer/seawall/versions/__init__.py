"""The commands that take a contract from one version or status to the next."""
