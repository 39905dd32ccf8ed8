"""Brings fakesnow closer to documented Snowflake. Importable only in fakesnow's own virtualenv.

What still differs: names are compared without regard to case, a transaction reads one snapshot, a runtime
error ends its transaction, text lengths are reported but not enforced, and there are no roles or grants.
"""
