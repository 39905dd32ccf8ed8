models:
  - {name: int_seawall__clock, description: "One row: the time now."}
  - {name: int_seawall__last_checks, description: "How the last check that covered each source ended."}
  - {name: int_seawall__sources, description: "Each watched source's newest registry entry, with defaults."}
  - {name: int_seawall__policies, description: "The action for each source and kind of change, and the rule that chose it."}
  - {name: int_seawall__event_states, description: "Each event with its status."}
  - {name: int_seawall__unresolved_events, description: "The events that have no resolution, and whether each pauses today."}
  - {name: int_seawall__source_states, description: "Each source with unresolved events or an override: its status, and its latest override."}
  - {name: int_seawall__migrations, description: "The attempt to migrate a destination that counts for each event."}
  - {name: int_seawall__table_versions, description: "One row each time a table's columns changed."}
