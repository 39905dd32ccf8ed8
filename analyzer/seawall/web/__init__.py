"""The dashboard as one HTML file, and the server with its HTTP API."""
