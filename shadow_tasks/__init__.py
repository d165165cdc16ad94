"""Accounts, tasks, submissions and the audit trail. Imports nothing here, because the worker runs without Django."""

__version__ = "1.0.0"
