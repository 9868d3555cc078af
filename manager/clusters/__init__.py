"""One supervised connection to each worker."""
