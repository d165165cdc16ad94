"""Tells waiting clients what has changed, in whichever process it changed."""
