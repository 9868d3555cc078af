"""A model of Kubernetes: its API server, garbage collector, Job controller and kubelet."""
