"""Judge checks for a coding agent to answer, where there is no model to call."""
