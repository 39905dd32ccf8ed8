# The hook and the views get these rules from macros/rules/rule_tables.sql, so loading them is optional.
seeds:
  - name: seawall_tiers
    description: Each tier's default actions, route, poll interval and recovery SLO. No SLO means the end of the next business day.
    config: &on_request
      enabled: "{{ var('seawall_load_rules', false) | as_bool }}"
  - name: seawall_change_kinds
    description: Each kind of change, with its public type and class, the registry keys that govern it, and whether it may auto-migrate.
    config: *on_request
  - name: seawall_gate_kinds
    description: Each kind of gate, whether it must name a column, and whether it judges single rows, which can then be quarantined.
    config: *on_request
  - name: seawall_loader_columns
    description: The columns that each loader adds to a table, as patterns over lower-case names, and what Seawall takes each to say.
    config: *on_request
  - name: seawall_registry_keys
    description: The keys of a registry entry and the kind of value that each takes.
    config: *on_request
  - name: seawall_registry_values
    description: Each way to write a value of these kinds, and the value that it means. Letter case does not count, and a space or a hyphen is an underscore.
    config: *on_request
  - name: seawall_types
    description: >
      Canonical types. Within a family, a change keeps every value when capacity, scale and sign do not shrink.
      Capacity is decimal digits before the point for exact numbers, mantissa bits for floats, and length for text.
      `parameters` says what the numbers in a type's parentheses set.
    config: *on_request
  - name: seawall_type_aliases
    description: >
      Other spellings of the canonical types. A warehouse's own row wins over `any`. An alias may imply parameters,
      and `keeps_parameters` is false where the warehouse accepts them and forgets them.
    config: *on_request
  - name: seawall_logical_types
    description: Contract types that, written without parameters, match whole families.
    config: *on_request
