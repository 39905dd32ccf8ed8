# Each hook always runs: pre-commit's file filters do not see a deleted migration or contract.
- id: seawall-check
  name: seawall check
  description: Refuse schema changes that break a data contract.
  entry: seawall check
  language: python
  pass_filenames: false
  always_run: true

- id: seawall-contract-lint
  name: seawall contract lint
  description: Find faults in contracts and registry entries.
  entry: seawall contract lint
  language: python
  pass_filenames: false
  always_run: true

- id: seawall-sync-check
  name: seawall sync --check
  description: In a dbt project, fail if contracts/ has changed since the last `seawall sync`.
  entry: seawall sync --check
  language: python
  pass_filenames: false
  always_run: true
