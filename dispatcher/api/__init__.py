"""Pure: Kubernetes objects, actions and configuration as data."""
