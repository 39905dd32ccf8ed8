"""Avro schemas. Needs the `avro` extra."""
