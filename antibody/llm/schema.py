"""JSON Schemas in the subset that Claude and local servers can all enforce."""

from typing import Any

import msgspec

_KEPT = ("type", "enum", "description")


def schema_of(reply_type: type[msgspec.Struct]) -> dict[str, Any]:
    """Every field is required, in the order declared, which is the order a model writes them."""
    (root,), definitions = msgspec.json.schema_components([reply_type], ref_template="{name}")
    return _strict(root, definitions)


def _strict(node: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    if "$ref" in node:
        # A class's docstring is for programmers, and must not change the key of a cached answer.
        node = {**definitions[node["$ref"]]}
        node.pop("description", None)
    strict = {key: node[key] for key in _KEPT if key in node}
    if "enum" in node and all(isinstance(each, str) for each in node["enum"]):
        strict["type"] = "string"
    if "anyOf" in node:
        strict["anyOf"] = [_strict(each, definitions) for each in node["anyOf"]]
    if "items" in node:
        strict["items"] = _strict(node["items"], definitions)
    if "properties" in node:
        fields = {name: _strict(each, definitions) for name, each in node["properties"].items()}
        strict |= {"properties": fields, "required": list(fields), "additionalProperties": False}
    return strict
