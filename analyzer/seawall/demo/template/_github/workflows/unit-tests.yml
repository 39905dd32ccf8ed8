name: Unit tests

on: pull_request

permissions:
  contents: read

jobs:
  unit-tests:
    runs-on: ubuntu-latest
    env:
      # Not in seawall_targets: nothing is recorded or paused here.
      DBT_TARGET: ci
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install dbt
        run: pip install "dbt-core>=1.10.8,<1.12" "dbt-duckdb>=1.10"
      - name: Install dbt packages
        run: dbt deps
      # A unit test takes its inputs' column types from the warehouse, so they must exist. They need no rows.
      - name: Build empty inputs
        run: |
          dbt run-operation create_empty_sources
          dbt run --empty --select package:saltmarsh
      - name: Run the unit tests
        run: dbt test --select test_type:unit

  # Needs neither dbt nor a warehouse.
  contracts:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Seawall
        env:
          SEAWALL_GIT_URL: ${{ vars.SEAWALL_GIT_URL }}
        run: pip install "git+${SEAWALL_GIT_URL:?Set this repository variable to the git URL of Seawall}"
      - name: Lint the contracts
        run: seawall contract lint
      - name: Check that dbt sees them as they are
        run: seawall sync --check
