"""The process that runs dbt for the demo: a JSON request to a line in, a JSON reply to a line out.

It lives for the whole week, so dbt is imported, and each macro compiled, only once.
"""

import gc
import json
import os
import sys
from typing import Any


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    # dbt prints to standard output, which must not mix with the replies.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    for line in sys.stdin:
        print(json.dumps(_invoke(**json.loads(line))), file=replies, flush=True)


def _invoke(arguments: list[str], now: str | None) -> dict[str, Any]:
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager
    from dbt.cli.main import dbtRunner

    os.environ["SEAWALL_NOW"] = now or ""
    outcome = dbtRunner().invoke(arguments)
    # dbt-duckdb would keep the file open, and so locked, until this process ends.
    DuckDBConnectionManager.close_all_connections()  # type: ignore[no-untyped-call]
    gc.collect()
    sys.stdout.flush()
    nodes = [row for row in getattr(outcome.result, "results", []) if hasattr(row, "node")]
    return {
        "is_success": outcome.success,
        "crash": str(outcome.exception) if outcome.exception else None,
        "failures": {row.node.name: row.message or "" for row in nodes if row.status in ("error", "fail")},
    }


if __name__ == "__main__":
    serve()
