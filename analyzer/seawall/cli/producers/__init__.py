"""The commands and reports of the producer's check."""
