"""`antibody serve`: the gate, Verify and Ask over HTTP, and a page for all three."""
