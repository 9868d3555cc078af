"""What is refused at apply, beyond what the schemas refuse. Each check yields its findings."""
