"""The analyzer's floor: a bare process that reads the sources' columns once. Takes a dbt target as JSON."""

import json
import sys

DUCKDB_SCAN = """
    select table_name, column_name, ordinal_position, data_type, is_nullable
    from information_schema.columns where table_schema = 'raw'"""
POSTGRES_SCAN = """
    select relname, attname, attnum, format_type(atttypid, atttypmod), attnotnull
    from pg_attribute join pg_class on pg_class.oid = attrelid
    where relnamespace = 'raw'::regnamespace and attnum > 0 and not attisdropped"""


def scan(target: dict) -> list[tuple]:
    if target["type"] == "duckdb":
        import duckdb

        return duckdb.connect(target["path"], read_only=True).execute(DUCKDB_SCAN).fetchall()
    import psycopg2

    cursor = psycopg2.connect(**{key: target[key] for key in ("host", "port", "user", "dbname")}).cursor()
    cursor.execute(POSTGRES_SCAN)
    return cursor.fetchall()


if __name__ == "__main__":
    print(len(scan(json.loads(sys.argv[1]))))
