"""Makes the parts of `deploy/` and `docs/` that follow from the code: `make generate`."""
