"""JSON Schema, from draft 4 to 2020-12."""
