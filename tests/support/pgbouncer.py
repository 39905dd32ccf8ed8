"""A real PgBouncer in transaction mode, in front of the test Postgres."""

import os
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from tests.support.servers import LOOPBACK, PostgresServer, Server, Unavailable


class PgBouncer(Server):
    """Serves every database of `postgres` on `port`. No client keeps a session between two transactions."""

    pool_size = 6

    def __init__(self, postgres: PostgresServer, *more_roles: str) -> None:
        # Debian keeps it off an ordinary user's PATH.
        program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
        if not program:
            raise Unavailable("PgBouncer is not installed: install it, or put pgbouncer on PATH")
        super().__init__("pgbouncer")
        users = self.folder / "users.txt"
        roles = (postgres.admin_role, postgres.dbt_role, *more_roles)
        users.write_text("".join(f'"{role}" ""\n' for role in roles))
        settings = {
            "listen_addr": LOOPBACK,
            "listen_port": self.port,
            "unix_socket_dir": "",
            "auth_type": "trust",
            "auth_file": users,
            "pool_mode": "transaction",
            "default_pool_size": self.pool_size,
            # By default the session that was just given back is used next, which hides lost state.
            "server_round_robin": 1,
            "server_idle_timeout": 0,
        }
        configuration = self.folder / "pgbouncer.ini"
        lines = ["[databases]", f"* = host={LOOPBACK} port={postgres.port}", "[pgbouncer]"]
        configuration.write_text("\n".join([*lines, *(f"{k} = {v}" for k, v in settings.items()), ""]))
        options: dict[str, Any] = {"cwd": self.folder}
        if os.geteuid() == 0:
            # PgBouncer refuses to run as root.
            shutil.chown(self.folder, "nobody")
            options |= {"user": "nobody", "extra_groups": []}
        self.launch([program, configuration], "process up", signal.SIGKILL, **options)

    def connect(self, database: str, role: str = PostgresServer.dbt_role) -> Any:
        import psycopg2

        connection = psycopg2.connect(host=LOOPBACK, port=self.port, user=role, dbname=database)
        connection.autocommit = True
        return connection

    def in_every_session(self, database: str, sql: str, role: str = PostgresServer.dbt_role) -> list[Any]:
        """Fills the pool, and gives the first value that `sql` returns in each of its sessions."""
        connections = [self.connect(database, role) for _ in range(self.pool_size)]
        try:
            answers = []
            for connection in connections:
                cursor = connection.cursor()
                cursor.execute(f"begin; {sql}")
                answers.append(cursor.fetchone()[0])
            for connection in connections:
                connection.cursor().execute("commit")
            return answers
        finally:
            for connection in connections:
                connection.close()

    @contextmanager
    def other_clients(self, database: str, role: str = PostgresServer.dbt_role) -> Iterator[None]:
        """Keeps a client busy in a full pool, so that each transaction meets another session."""
        self.in_every_session(database, "select 1", role)
        stop = threading.Event()

        def work() -> None:
            with closing(self.connect(database, role)) as connection:
                while not stop.is_set():
                    connection.cursor().execute("select pg_sleep(0.02)")

        client = threading.Thread(target=work)
        client.start()
        try:
            yield
        finally:
            stop.set()
            client.join()
