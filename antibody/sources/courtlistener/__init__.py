"""Opinions from CourtListener, the Free Law Project's database, through its API v4."""
