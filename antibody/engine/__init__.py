"""Patterns × traces → outcomes. Every command that checks anything comes through here."""
