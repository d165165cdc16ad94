"""A driver, and its patches, for each way of running OpenOPC."""
