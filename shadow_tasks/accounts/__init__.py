"""People and machines: who they are, how they sign in, and what they may do."""
