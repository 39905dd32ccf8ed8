name: saltmarsh
version: "1.0.0"
config-version: 2
profile: saltmarsh

flags:
  send_anonymous_usage_stats: false
  state_modified_compare_more_unrendered_values: true

vars:
  # Only production records and pauses, so a pause never blocks the pull request that fixes it.
  seawall_targets: [prod]

# The pause hook fails any model or snapshot that is downstream of a paused source.
models:
  +pre-hook: "{{ seawall.gate() }}"
  saltmarsh:
    staging:
      +materialized: view
    marts:
      +materialized: table

snapshots:
  +pre-hook: "{{ seawall.gate() }}"
