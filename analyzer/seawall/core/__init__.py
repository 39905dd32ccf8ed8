"""What every feature shares: types, tables, events, errors, files and time."""
