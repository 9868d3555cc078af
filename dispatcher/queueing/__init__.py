"""The controllers and webhooks that every cluster runs."""
