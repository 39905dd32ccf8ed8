"""The ways in which a statement fails to replay."""


class NotUnderstood(Exception):
    """It may be valid SQL. Only the tables that it names are in doubt."""


class Broken(NotUnderstood):
    """It is not valid SQL, so nothing says what it was meant to touch."""


class Refused(NotUnderstood):
    """The database would refuse it, given the schema so far."""

    def __init__(self, condition: str, reason: str) -> None:
        super().__init__(reason)
        self.condition = condition
        """Postgres' name for the error, which a block's EXCEPTION clause may catch."""
