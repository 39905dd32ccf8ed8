# The steps of the hook, in order. They are models only so that each has unit tests, and are off in other projects.
models:
  - {name: int_seawall__catalog, description: "An empty table in the shape of the catalog that the hook reads."}
  - {name: int_seawall__observed_tables, description: "Each watched source as the catalog shows it."}
  - {name: int_seawall__new_table_versions, description: "The tables that differ from the log."}
  - {name: int_seawall__compared_tables, description: "Which two versions to compare, for each source that changed."}
  - {name: int_seawall__old_columns, description: "The columns as last seen."}
  - {name: int_seawall__new_columns, description: "The columns as they are now."}
  - {name: int_seawall__known_columns, description: "Each column as last seen and as last accepted."}
  - {name: int_seawall__column_pairs, description: "Each known column beside the live one that it has become."}
  - {name: int_seawall__column_changes, description: "How each column differs from its accepted state."}
  - {name: int_seawall__contract_checks, description: "Each contract in force beside the live table."}
  - {name: int_seawall__past_promises, description: "What any contract version has promised about a column."}
  - {name: int_seawall__findings, description: "Everything that is amiss, judged against the contract."}
  - {name: int_seawall__outcomes, description: "The events to open, and the resolution of each that ends."}
  - {name: int_seawall__declared_renames, description: "The renames that contracts declare."}
  - {name: int_seawall__version_switches, description: "The sources whose table has moved to its other live version."}
  - {name: int_seawall__wanted_migrations, description: "The changes that wait for their destination."}
  - {name: int_seawall__migration_obstacles, description: "What stands in the way of altering a destination."}
  - {name: int_seawall__migration_plan, description: "What each destination needs, or why it cannot have it."}
