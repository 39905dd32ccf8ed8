saltmarsh:
  target: prod
  outputs:
    prod:
      type: duckdb
      path: saltmarsh.duckdb
      schema: analytics
      # dbt waits if `seawall serve` is reading the file.
      retries: {connect_attempts: 6}
    ci:
      type: duckdb
      path: ci.duckdb
      schema: analytics
