"""Starting a workspace, and seeing where it stands."""
