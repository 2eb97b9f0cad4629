"""Asking a language model for JSON. `session.py` is the way in."""
