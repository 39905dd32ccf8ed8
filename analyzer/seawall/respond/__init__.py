"""Responding to an event: ack, resolve, remap, override and backfill."""
