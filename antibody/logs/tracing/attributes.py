"""A span's attributes, whether they came typed, flat or nested."""

from typing import Any

from antibody.logs.base import Record
from antibody.logs.fields import NOTHING, Fields, as_list, as_name, decoded, first, fold, objects

_SCALARS = frozenset({"stringvalue", "intvalue", "doublevalue", "boolvalue", "bytesvalue"})
_DEEPEST_NAME = 16


class Attributes:
    def __init__(self, *sources: object) -> None:
        self._values: dict[str, Any] = {}
        for source in sources:
            self._values |= {key.lower(): value for key, value in pairs(source).items()}
        self._values = {key: each for key, each in self._values.items() if not is_withheld(each)}
        self._roots = {key.partition(".")[0] for key in self._values}

    def get(self, *names: str) -> Any:
        """The first of these that is set. Names are lowercase."""
        for name in names:
            if name.partition(".")[0] in self._roots and (value := self._find(name)) not in NOTHING:
                return value
        return None

    def text(self, *names: str) -> str:
        return next((text for name in names if (text := as_name(self.get(name)))), "")

    def _find(self, name: str) -> Any:
        if name in self._values:
            return self._values[name]
        prefix = name + "."
        if below := {
            key[len(prefix) :]: each for key, each in self._values.items() if key.startswith(prefix)
        }:
            return nested(below)
        above, _, last = name.rpartition(".")
        holder = self._held(above)
        return fold(holder).get(last.replace("_", ""))

    def _held(self, name: str) -> Any:
        if not name or name in self._values:
            return self._values.get(name)
        above, _, last = name.rpartition(".")
        return fold(self._held(above)).get(last.replace("_", ""))


def unflattened(record: Record) -> Fields:
    """A record's fields, with a table's dotted columns such as `inputs.question` put together."""
    if not any("." in key for key in record.fields):
        return record.fields
    return fold(nested({key: each for key, each in record.value.items() if each not in (None, "")}))


def is_withheld(value: object) -> bool:
    """Whether this is what a tracer writes when it is told not to capture content."""
    return value in ("<elided>", "__REDACTED__")


def pairs(source: object) -> dict[str, Any]:
    source = decoded(source)
    if isinstance(source, dict):
        return source
    return {as_name(each.get("key")): plain(each.get("value")) for each in objects(source)}


def plain(value: Any) -> Any:
    """The value in OTLP's typed wrapper."""
    fields = fold(value)
    if len(fields) != 1:
        return value
    [(kind, held)] = fields.items()
    if kind == "arrayvalue":
        return [plain(each) for each in as_list(first(fold(held), "values"))]
    if kind == "kvlistvalue":
        return pairs(fold(held).get("values"))
    if kind == "value":
        return plain(held)
    return held if kind in _SCALARS else value


def nested(flat: dict[str, Any]) -> Any:
    """Objects and lists from dotted names such as `0.message.role`."""
    branches: dict[str, dict[str, Any]] = {}
    tree: dict[str, Any] = {}
    for name, value in flat.items():
        head, dot, rest = name.partition(".")
        if dot and name.count(".") < _DEEPEST_NAME:
            branches.setdefault(head, {})[rest] = value
        else:
            tree[name] = value
    tree |= {head: nested(branch) for head, branch in branches.items()}
    numbered = [key for key in tree if key.isdecimal() and len(key) < 10]
    return [tree[key] for key in sorted(numbered, key=int)] if numbered else tree
