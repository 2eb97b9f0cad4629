"""Ready-made patterns, and the lists that they start from."""
