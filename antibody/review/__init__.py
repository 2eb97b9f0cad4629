"""What a reviewer is shown next, and what they said. `session.py` is the way in."""
