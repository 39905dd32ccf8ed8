"""Works out the schema that SQL migrations would leave, with no database."""
