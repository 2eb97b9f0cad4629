"""Drafting patterns with a model, or with a coding agent in its place."""
