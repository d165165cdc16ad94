"""Tasks, from parking to an accepted answer, and the queries over them.

Each state change is one function, which checks permission and state, writes, and appends its audit entry. Its `actor`
is the account that asks. None stands for the engine, a chore or a command on the server's own machine.
"""
