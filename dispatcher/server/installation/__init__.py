"""Installs the CRDs and the webhook configurations, and keeps their certificates valid.

Start with `registration.py`.
"""
