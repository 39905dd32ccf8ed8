saltmarsh:
  target: prod
  outputs:
    prod:
      type: duckdb
      path: saltmarsh.duckdb
      schema: analytics
    ci:
      type: duckdb
      path: ci.duckdb
      schema: analytics
