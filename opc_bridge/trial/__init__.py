"""`shadow-manage trial`: runs a small company on the user's engine, to find out whether the bridge works there."""
