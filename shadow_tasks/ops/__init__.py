"""Keeping an install running: backups, health, metrics and housekeeping."""
