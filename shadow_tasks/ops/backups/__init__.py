"""Backups, and moving an install between databases and storages."""
