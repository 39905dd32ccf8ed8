"""`seawall watch`: checks and alerts on a schedule, without building a model."""
