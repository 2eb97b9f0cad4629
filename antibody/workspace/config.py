"""config.json. Every key is optional, and each part of antibody declares its own section."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec

from antibody.core.errors import AntibodyError
from antibody.core.version import WORKSPACE_FORMAT
from antibody.workspace.decoding import read_text
from antibody.workspace.files import write_atomic

Settings = TypeVar("Settings")


@dataclass
class Config:
    path: Path
    values: dict[str, Any]

    @classmethod
    def load(cls, path: Path) -> Self:
        text = read_text(path) if path.exists() else ""
        try:
            values = json.loads(text) if text.strip() else {}
        except json.JSONDecodeError as error:
            raise AntibodyError(
                f"{path}:{error.lineno}: not valid JSON ({error.msg}). "
                "Correct that line; every key is optional."
            ) from None
        except (RecursionError, ValueError):
            values = None
        if not isinstance(values, dict):
            raise AntibodyError(f"{path} must hold one JSON object. Use {{}} for the defaults.")
        config = cls(path, values)
        version = config.value("version", int, WORKSPACE_FORMAT)
        if version > WORKSPACE_FORMAT:
            raise AntibodyError(
                f"{path}: this workspace has format version {version}, and this antibody reads up "
                f"to version {WORKSPACE_FORMAT}. Upgrade antibody to a newer release to open it."
            )
        return config

    def section(self, name: str, settings: type[Settings]) -> Settings:
        """One top-level object, as a Struct or dataclass whose fields all have defaults."""
        return self._convert(name, self.values.get(name) or {}, settings)

    def value(self, name: str, kind: type[Settings], default: Settings) -> Settings:
        given = self.values.get(name)
        return default if given is None else self._convert(name, given, kind)

    def update(self, name: str, value: object) -> None:
        """Set one top-level key, and keep all the others."""
        self.values = {**self.load(self.path).values, name: value}
        write_atomic(self.path, json.dumps(self.values, indent=2, ensure_ascii=False) + "\n")

    def _convert(self, name: str, given: object, kind: type[Settings]) -> Settings:
        try:
            return msgspec.convert(given, kind, strict=False)
        except msgspec.ValidationError as error:
            problem, _, place = str(error).partition(" - at ")
            field = name + re.sub(r"[`$]", "", place)
            raise AntibodyError(
                f"{self.path}: {field}: {problem}. Correct it, or remove it to use the default."
            ) from None
