"""An engine in miniature, for the demo and for tests. Its AI roles are canned; all that is ours is real."""
