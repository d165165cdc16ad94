"""Settings, URLs, the server and the console scripts: wiring only."""
