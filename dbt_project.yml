name: seawall
version: "0.1.0"
config-version: 2
require-dbt-version: [">=1.10.8", "<2.0.0"]
profile: seawall

# Even disabled, the unit tests and their models would slow every run of a project that installs the package.
model-paths:
  - models
  - "{{ 'unit_tests' if target is defined and target.profile_name == 'seawall' else 'no_unit_tests' }}"
macro-paths: [macros]
seed-paths: [seeds]
# The default, tests/, holds pytest's files, which would leak into a consumer's build.
test-paths: [dbt_tests]

# Two hooks, because dbt survives an error in the SQL that a hook returns but not one raised while it renders.
# The first returns the catalog query; if that fails, dbt skips the second and the gate stays shut.
on-run-start:
  - "{{ seawall.hook_read_catalog() }}"
  - "{{ seawall.hook_record_check() }}"
on-run-end:
  - "{{ seawall.hook_record_build(results) }}"
  - "{{ seawall.hook_end_run() }}"

models:
  seawall:
    +schema: seawall
    +post-hook: "{{ seawall.keep_as_view() }}"

seeds:
  seawall:
    +schema: seawall
