"""Kubeconfig files, and the sources of credentials that they name: exec, `oidc` and `gcp`."""
