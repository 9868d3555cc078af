"""Placing pods on nodes, as close together as they ask."""
