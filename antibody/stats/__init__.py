"""Intervals and agreement. Pure arithmetic on counts."""
