"""Every state change. Each function checks permission and state, writes, and appends its audit entry.

`actor` is the account that asks. None stands for the engine, a chore or a command on the server's own machine.
"""
