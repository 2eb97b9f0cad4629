"""How logs are to be read."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from msgspec import Struct

from antibody.importers.mapping import FieldMap, field_map, parse_pairs
from antibody.workspace.workspace import Workspace


class _Settings(Struct):
    map: dict[str, str] = {}


@dataclass(frozen=True)
class ReadOptions:
    format: str | None = None  # None detects it, record by record.
    map: FieldMap = field(default_factory=FieldMap)
    map_is_saved: bool = False  # A saved map need not fit every log.

    @classmethod
    def for_workspace(
        cls, workspace: Workspace, format: str | None = None, map: Sequence[str] | None = None
    ) -> "ReadOptions":
        """`map` holds the values of `--map`. Without any, the config's map applies."""
        if map:
            return cls(format, field_map(parse_pairs(map)))
        saved = workspace.config.section("import", _Settings).map
        return cls(format, field_map(saved, "config.json: import.map"), map_is_saved=True)


def save_map(workspace: Workspace, map: Sequence[str]) -> None:
    section = workspace.config.values.get("import")
    kept = section if isinstance(section, dict) else {}
    workspace.config.update("import", kept | {"map": parse_pairs(map)})
