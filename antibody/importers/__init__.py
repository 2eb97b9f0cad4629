"""Log formats, read into conversations."""
