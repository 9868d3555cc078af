"""Makes records from Kubernetes objects, and merges them. Nothing here does I/O."""
