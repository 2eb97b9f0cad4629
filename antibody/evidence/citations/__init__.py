"""Reading the cases that a text mentions, and comparing each with the lists."""
