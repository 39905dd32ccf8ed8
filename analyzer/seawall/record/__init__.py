"""Reading the record: events, the sources' status, pauses and violations."""
