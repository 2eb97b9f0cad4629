"""Chat products keep every edit and regeneration as a branch of a tree."""

from collections.abc import Mapping


def branch_to(leaf: str, parents: Mapping[str, str]) -> list[str]:
    """The ids from the root down to a leaf."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
