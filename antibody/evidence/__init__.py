"""Mechanical evidence: whether a quote, a citation or a fact is where it is said to be."""
