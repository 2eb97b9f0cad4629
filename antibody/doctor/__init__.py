"""Finding what is wrong in a workspace, and mending what is safe to mend."""
