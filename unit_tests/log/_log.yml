# Each of these reads the append-only table seawall_log_<name>, which the hook writes.
models:
  - {name: stg_seawall__checks, description: "The start and the completion of each check, and each revision that its gates added."}
  - {name: stg_seawall__sources, description: "Each version of a registry entry."}
  - {name: stg_seawall__contracts, description: "Each text of a contract."}
  - {name: stg_seawall__contract_fields, description: "The fields of each text, nested ones included."}
  - {name: stg_seawall__tables, description: "Each change in a table's state or fingerprint."}
  - {name: stg_seawall__columns, description: "The columns and nested fields of each fingerprint."}
  - {name: stg_seawall__events, description: "Each event as it was detected."}
  - {name: stg_seawall__actions, description: "Acknowledgements and resolutions."}
  - {name: stg_seawall__remaps, description: "Each time an old column name was pointed at a column, or at none."}
  - {name: stg_seawall__overrides, description: "Each override of a pause, and each early end of one."}
  - {name: stg_seawall__migrations, description: "Each attempt to migrate a destination."}
  - {name: stg_seawall__pauses, description: "The models that a pause stopped, and the views still serving."}
  - {name: stg_seawall__certifications, description: "Each source's status after a run's raw gates, and after its curated ones."}
  - {name: stg_seawall__gate_results, description: "Each gate's measurement and result in each run."}
  - {name: stg_seawall__pins, description: "Each distinct set of pins that the project has declared."}
  - {name: stg_seawall__sightings, description: "When a build or a query log showed a consumer reading a source."}
  - {name: stg_seawall__loads, description: "What the latest scan of each source's new rows left for the next."}
