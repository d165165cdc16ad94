"""The REST API. Views read input, call one action or selector, and shape the answer."""
