"""The tables of a scratch database that CI has migrated. Nothing is written, and no file is created."""

from seawall.core.errors import InputError, Place, UnreadableFile
from seawall.core.files import shown_path
from seawall.producers.databases.addresses import Address, address_of, file_candidates
from seawall.producers.extras import missing_extra
from seawall.producers.produced import ProducedSchema


def read_database(url: str) -> ProducedSchema:
    address = address_of(url)
    if address.system is None:
        raise InputError(
            "--database takes postgres://USER@HOST/NAME, sqlite:///PATH, duckdb:///PATH or a file's path. "
            "For MySQL or Snowflake, give a schema dump to --migrations."
        )
    name, schema = _read_postgres(address) if address.system == "postgres" else _read_file(address)
    if not schema.tables:
        raise InputError(f"{name}: has no tables that can be seen. Run the migrations on it first.")
    return schema


def _read_postgres(address: Address) -> tuple[str, ProducedSchema]:
    try:
        from seawall.producers.databases.postgres import PostgresAddress, read_postgres
    except ImportError:
        raise missing_extra("postgres") from None
    server = PostgresAddress.parse(address.rest)
    return server.name, read_postgres(server)


def _read_file(address: Address) -> tuple[str, ProducedSchema]:
    candidates = file_candidates(address)
    if ":memory:" in address.rest or not address.rest.strip("/"):
        raise InputError("--database names an in-memory database, which is empty here. Migrate into a file.")
    path = next((path for path in candidates if path.is_file()), candidates[0])
    name = shown_path(path)
    try:
        with path.open("rb") as file:
            header = file.read(16)
    except OSError as error:
        fix = "Check --database, and run the migrations first."
        raise UnreadableFile(Place(name), str(error.strerror), fix) from None
    if header[8:12] == b"DUCK":
        from seawall.producers.databases.duckdb_file import read_duckdb

        return name, read_duckdb(path, name)
    if header in (b"SQLite format 3\0", b""):
        from seawall.producers.databases.sqlite_file import read_sqlite

        return name, read_sqlite(path, name)
    raise UnreadableFile(Place(name), "not a SQLite or DuckDB database", "A SQL dump goes with --migrations.")
