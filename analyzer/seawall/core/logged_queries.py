"""What every kind of query log is read into."""

from datetime import datetime
from typing import NamedTuple


class LoggedQuery(NamedTuple):
    """One run of a query, or several that the warehouse has already grouped."""

    text: str
    user: str = ""
    role: str = ""
    application: str = ""
    """An application name or a query tag."""
    database: str = ""
    schema: str = ""
    """The session's, which unqualified names resolve to. Empty where the log does not say."""
    first_at: datetime | None = None
    last_at: datetime | None = None
    runs: int = 1
    dialect: str | None = None
    """Set where the log's format gives it away."""
