"""Sign-offs: who must approve what, and what may go ahead.

`plan`, `terms`, `standing`, `check` and `edits` are plain code, which knows no engine and no Django.
"""
