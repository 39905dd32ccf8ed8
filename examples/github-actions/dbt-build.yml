# Copy to .github/workflows/ in a dbt project whose profiles.yml reads its password with env_var().
name: dbt build

on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: dbt-build

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 55
    env:
      DBT_TARGET: prod
      DBT_ENV_SECRET_PASSWORD: ${{ secrets.WAREHOUSE_PASSWORD }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install dbt and Seawall
        id: install
        env:
          SEAWALL_GIT_URL: ${{ vars.SEAWALL_GIT_URL }}
        run: |
          pip install "dbt-seawall[snowflake] @ git+${SEAWALL_GIT_URL:?Set this repository variable to the git URL of Seawall}"
          dbt deps
      # A pause fails this step, and so the job.
      - name: Build
        timeout-minutes: 45
        run: dbt build
      - name: Send alerts
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          SEAWALL_PAGERDUTY_ROUTING_KEY: ${{ secrets.SEAWALL_PAGERDUTY_ROUTING_KEY }}
          SEAWALL_SLACK_WEBHOOK_URL: ${{ secrets.SEAWALL_SLACK_WEBHOOK_URL }}
        run: seawall notify
