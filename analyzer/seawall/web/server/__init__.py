"""`seawall serve`: the live pages, the HTTP API, metrics and health."""
