models:
  - name: certifications
    description: One row per source that a run's gates checked.
    columns:
      - {name: source_id, description: "The source, as `<source name>.<table name>`."}
      - {name: measured_at, description: "When the run began, in UTC."}
      - {name: status, description: "`certified`, `quarantined` (the table or some rows), or `uncertified`."}
      - {name: reason, description: "Why it is not certified."}
      - {name: is_held, description: "Whether the whole table is kept from the models."}
      - {name: contract_version, description: "The version that the table followed."}
      - {name: schema_fingerprint, description: "The table's columns, as in `schema_snapshots`."}
      - {name: row_count, description: "The rows that the gates judged. Null if the table was not read."}
      - {name: good_row_count, description: "Those of them that the models get."}
      - {name: quarantined_row_count, description: "The rest: every row, if the table is held."}
      - {name: quarantine_table, description: "Where the bad rows are, if this run set any aside."}
      - {name: pass_count, description: "Gates that passed."}
      - {name: warn_count, description: "Gates that warned."}
      - {name: fail_count, description: "Gates that failed, observed ones included."}
      - {name: error_count, description: "Gates that could not run."}
      - {name: not_evaluated_count, description: "Gates that had nothing to judge."}
      - {name: failed_gates, description: "The names of the gates that failed, joined by commas."}
      - {name: check_id, description: "dbt's invocation id, as in `gate_results`."}
      - {name: check_number, description: "Orders the runs."}
      - {name: is_latest, description: "Whether it is from the last run that checked this source."}
