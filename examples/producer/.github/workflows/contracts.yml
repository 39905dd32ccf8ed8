name: contracts

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      # Put in the owner of your copy of Seawall, and pin a commit.
      - uses: OWNER/seawall@main
        with:
          json-report: seawall-check.json
      # `seawall import-check` reads this, so that the digest counts the breaks avoided.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: seawall-check
          path: seawall-check.json
          if-no-files-found: ignore
