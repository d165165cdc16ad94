"""The seams for each way of running OpenOPC."""
