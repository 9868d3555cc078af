"""Start-up, HTTP, certificates, install, logs and metrics."""
