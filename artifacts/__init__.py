"""Files, stored under their SHA-256. Knows nothing of tasks."""
