"""Getting started in a user's own project: `seawall init`, and first contracts."""
