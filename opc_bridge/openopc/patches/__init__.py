"""The engine functions that the bridge wraps, a module for each purpose."""
