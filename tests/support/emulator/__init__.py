"""Brings fakesnow closer to documented Snowflake. Importable only in fakesnow's own virtualenv.

What still differs: names are compared without regard to case, a transaction reads one snapshot, a runtime
error ends its transaction, text lengths are reported but not enforced, there are no roles, grants or
session parameters, and `refusals` knows only the commonest SQL that Snowflake would not run.
"""
