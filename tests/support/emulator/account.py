"""The one account that all sessions share."""

from collections import defaultdict
from typing import Any

from fakesnow.instance import FakeSnow

from tests.support.emulator import catalog, parsing, results, stored_queries
from tests.support.emulator.scenario import Scenario
from tests.support.emulator.session import Session

# By the database that a session names when it logs in. A test's own connection names none.
scenarios: dict[str, Scenario] = defaultdict(Scenario)

# On tiny tables, these take longer over a large statement than they save.
SLOW_OPTIMIZERS = (
    "column_lifetime, common_subexpressions, common_subplan, deliminator, projection_pullup,"
    " self_join_aggregate, statistics_propagation"
)


class Account(FakeSnow):
    def __init__(self) -> None:
        super().__init__()
        catalog.install(self.duck_conn)
        parsing.install()
        results.install()
        stored_queries.install(self.duck_conn)
        # A statement that Snowflake cannot compile leaves its transaction open.
        self.duck_conn.execute(
            "set global default_transaction_invalidation_policy = 'SYNTACTIC_ERRORS_DO_NOT_INVALIDATE'"
        )
        # Its tables are tiny, and the cores are shared with dbt.
        self.duck_conn.execute("set global threads = 1")
        self.duck_conn.execute(f"set global disabled_optimizers = '{SLOW_OPTIMIZERS}'")

    def connect(self, database: str | None = None, schema: str | None = None, **options: Any) -> Session:
        return Session(
            self.duck_conn.cursor(),
            results_cache={},
            database=database,
            schema=schema,
            create_database=False,
            create_schema=False,
            scenario=scenarios[database.upper()] if database else Scenario(is_of_the_test=True),
            **options,
        )
