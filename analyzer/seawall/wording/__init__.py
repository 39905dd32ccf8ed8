"""The words that the terminal, the dashboard and the API share."""
