"""What one test sees of the emulator, and the faults that it has asked for."""

import re
from dataclasses import dataclass, field

from snowflake.connector.errors import ProgrammingError

# Snowflake runs larger statements but cannot retry them, and recommends this limit.
MAX_STATEMENT_BYTES = 1_000_000


def refusal(message: str, errno: int = 2003) -> ProgrammingError:
    return ProgrammingError(msg=message, errno=errno, sqlstate="02000")


@dataclass
class Scenario:
    statements: list[str] = field(default_factory=list)
    failing_patterns: set[str] = field(default_factory=set)
    hidden_databases: set[str] = field(default_factory=set)
    revoked_databases: set[str] = field(default_factory=set)
    crowded_databases: set[str] = field(default_factory=set)
    unseen_checks: set[str] = field(default_factory=set)
    is_of_the_test: bool = False
    """The test's own connection, which may put any expression in VALUES."""

    def admit(self, statement: str) -> None:
        self.statements.append(statement)
        if (size := len(statement.encode())) >= MAX_STATEMENT_BYTES:
            raise refusal(f"The statement has {size} bytes. The emulator refuses 1 MB or more.", errno=604)
        for pattern in self.failing_patterns:
            if re.search(pattern, statement, re.IGNORECASE | re.DOTALL):
                raise refusal("The test asked for this statement to fail.", errno=604)

    def take_statements(self) -> list[str]:
        taken, self.statements = self.statements, []
        return taken

    def add_fault(self, kind: str, value: str) -> None:
        getattr(self, kind).add(value)

    def remove_fault(self, kind: str, value: str) -> None:
        getattr(self, kind).discard(value)
