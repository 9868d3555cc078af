"""Controllers that look after what propagation created on workers: claims and namespaces."""
