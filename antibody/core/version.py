"""The release, and the workspace format that it reads and writes."""

VERSION = "0.1.0"
WORKSPACE_FORMAT = 1
