"""Answers "why is nothing parking, or resuming?" It only reads: it boots no engine and creates no data folder."""
