"""The staff console. Records are read-only here: every change goes through an action."""
