"""`seawall demo`: a week of drift, played through real dbt in an example project."""
