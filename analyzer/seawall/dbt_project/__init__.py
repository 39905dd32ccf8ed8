"""The one reader of a dbt project: its settings, profiles, manifest and Jinja."""
