"""Which process resumes a run, and when. It reaches an engine only through an `EngineDriver`."""
