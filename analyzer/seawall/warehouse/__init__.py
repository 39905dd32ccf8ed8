"""Connections, catalogs and the record, with one folder for each warehouse."""
