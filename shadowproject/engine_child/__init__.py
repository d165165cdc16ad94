"""The engine that `shadow-serve` hosts: `runengine`, in a child process that ends with the server."""
