models:
  - name: remaps
    description: One row per old column name that `seawall.source()` maps to a column of today's table.
    columns:
      - {name: source_id, description: "`<source name>.<table name>`."}
      - {name: old_name, description: "The name before the rename."}
      - {name: new_name, description: "The column's name today, after any further renames."}
      - {name: event_id, description: "The rename, or the drop that was confirmed as one."}
      - {name: remapped_at, description: "When the remap was made."}
      - {name: remapped_by, description: "Who made it: `seawall` when a policy did."}
