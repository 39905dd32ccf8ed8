name: seawall
version: "0.1.0"
config-version: 2
require-dbt-version: [">=1.10.8", "<3.0.0"]
profile: seawall

# Even disabled, the unit tests and their models would slow every run of a project that installs the package.
model-paths:
  - models
  - "{{ 'unit_tests' if target is defined and target.profile_name == 'seawall' else 'no_unit_tests' }}"
macro-paths:
  - macros
  - "{{ 'unit_test_macros' if target is defined and target.profile_name == 'seawall' else 'no_unit_tests' }}"
seed-paths: [seeds]
# The default, tests/, holds pytest's files, which would leak into a consumer's build.
test-paths: [dbt_tests]

on-run-start:
  - "{{ seawall.hook_start_run() }}"
# dbt survives an error in the SQL that a hook returns, but not one raised while it renders. So the first of these returns the
# queries whose errors the warehouse cannot catch, and the second reads their answers.
on-run-end:
  - "{{ seawall.hook_end_run(results) }}"
  - "{{ seawall.hook_finish_gates() }}"

models:
  seawall:
    +schema: seawall
    +post-hook: "{{ seawall.keep_as_view() }}"

seeds:
  seawall:
    +schema: seawall
