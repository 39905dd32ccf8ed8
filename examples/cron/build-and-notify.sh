#!/bin/sh
# Runs `dbt build` with these arguments, then sends Seawall's alerts, whether or not dbt failed.
# Exits with dbt's code, or with that of `seawall notify` if dbt succeeded.
# Choose the project and target with DBT_PROJECT_DIR, DBT_PROFILES_DIR and DBT_TARGET, which both commands read.

dbt build "$@"
dbt_status=$?

seawall notify
notify_status=$?

if [ "$dbt_status" -ne 0 ]; then
    exit "$dbt_status"
fi
exit "$notify_status"
