"""The one quote matcher. Judges, `verify`, `ask` and the quote checker all use it."""
