"""What the end-to-end tests and the benchmarks share: warehouses, servers and consumer projects."""

import os

# Set before dbt or the Snowflake connector is imported, and inherited by every child process.
# Without the last, the connector probes cloud metadata addresses.
os.environ["DO_NOT_TRACK"] = "1"
os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
os.environ["SNOWFLAKE_DISABLE_PLATFORM_DETECTION"] = "true"
