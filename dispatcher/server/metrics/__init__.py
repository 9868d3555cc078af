"""Serves `/metrics`. `endpoint.py` authorizes the caller, and `scrape.py` renders the text."""
