"""Who reads each source, from query logs, and who pins which version of its contract."""
