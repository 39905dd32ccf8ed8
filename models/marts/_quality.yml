models:
  - name: gate_results
    description: One row per quality gate and run.
    columns:
      - {name: source_id, description: "The source, as `<source name>.<table name>`."}
      - {name: gate_name, description: "As the contract lists it, or `<column>_<check>` for a gate that a field implies."}
      - {name: mode, description: "`observe`, which never blocks, or `block`."}
      - {name: outcome, description: "`pass`, `warn`, `fail`, `error` or `not_evaluated`. The last two are never a pass."}
      - {name: measured_at, description: "When the run began, in UTC."}
      - {name: detail, description: "What was found, or why nothing could be. It names values only of a field marked `public` or `internal`."}
      - {name: check_kind, description: "What the gate checks, such as `null_rate`."}
      - {name: column_name, description: "Its column, or the columns of a composite key."}
      - {name: layer, description: "`raw` for the source's table, or `curated` for its destination."}
      - {name: contract_version, description: "The version that the table followed."}
      - {name: unit, description: "The score's unit: `rows`, `share`, `minutes`, `ratio`, `z` or `values`."}
      - {name: score, description: "The number that is held to the limits."}
      - {name: low, description: "The gate fails below this score."}
      - {name: high, description: "The gate fails above this score."}
      - {name: warn_above, description: "The gate warns above this score."}
      - {name: measured_value, description: "What the scan gave: a count of rows or values, an age or a mean."}
      - {name: baseline, description: "The usual value, for a gate that is judged against its history."}
      - {name: row_count, description: "The rows in the table, or in its `gate_window`."}
      - {name: measured_day, description: "The day that was judged: the last whole one for a daily gate, else the run's."}
      - {name: stand_in_name, description: "The new column that is filled where this one is null, after a silent rename."}
      - {name: is_quarantining, description: "Whether the gate failed and its rows were set aside, so that it holds nothing."}
      - {name: is_private, description: "Whether it measured what may be a row's value. A mean and its baseline, or an SQL rule's number, are then null here."}
      - {name: values_query, description: "For a gate that fails or warns, a SELECT of the values that `detail` leaves out: `value` and `row_count`."}
      - {name: check_id, description: "dbt's invocation id."}
      - {name: check_number, description: "Orders the runs."}
      - {name: is_latest, description: "Whether it is from the last run that measured this source and layer."}
