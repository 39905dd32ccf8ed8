"""One module for each way to show a check's report."""
