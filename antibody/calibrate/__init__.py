"""How far each checker can be trusted, measured against people's verdicts."""
