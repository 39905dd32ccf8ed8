"""Protobuf definitions. Needs the `protobuf` extra."""
