"""May this reply go out? Approve it, hold it for a person, or block it."""
