"""Turn flags into patterns: group them, draft a checker for each group, and backtest it."""
