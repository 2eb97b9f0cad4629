"""Regression tests: keeping the opening of a flagged conversation, and running the agent on it."""
