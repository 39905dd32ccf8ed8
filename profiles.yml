# Used only to run this package's own unit tests from the repository's root.
seawall:
  target: duckdb
  outputs:
    duckdb:
      type: duckdb
      path: unit_tests.duckdb
