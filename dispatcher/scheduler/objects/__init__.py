"""Pure: between Kubernetes objects and the admission engine, in both directions."""
