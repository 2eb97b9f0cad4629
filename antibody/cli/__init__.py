"""The command line. A command parses, calls one job, and renders its result."""
