"""Checks and renews workers' kubeconfigs. Start with `kubeconfig`."""
