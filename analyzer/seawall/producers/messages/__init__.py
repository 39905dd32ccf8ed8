"""Avro, JSON Schema and Protobuf files: the tables that they describe, and how they may evolve."""
