"""JSON, indented. The original tokens are laid out anew, so each keeps its place and spelling."""

import json
import re

from antibody.web.rendering.tree import Element, Node, Text, verbatim

_DEEPEST = 40
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{\[]\s*[}\]]|[{}\[\],:]|[^\s{}\[\],:"]+')
_COLON_FOLLOWS = re.compile(r"\s*:")
_ESCAPE = re.compile(
    r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}|\\.", flags=re.IGNORECASE
)


def json_tree(content: str, start: int = 0, end: int | None = None) -> Element | None:
    """None unless `content[start:end]` is a JSON object or array."""
    end = len(content) if end is None else end
    if not _is_container(content[start:end]):
        return None
    nodes: list[Node] = []
    depth = 0
    for token in _TOKEN.finditer(content, start, end):
        leaf = verbatim(content, *token.span())
        match token[0]:
            case "{" | "[":
                depth += 1
                nodes += [leaf, _new_line(depth)]
            case "}" | "]":
                depth -= 1
                nodes += [_new_line(depth), leaf]
            case ",":
                nodes += [leaf, _new_line(depth)]
            case ":":
                nodes += [leaf, " "]
            case text if text.startswith('"'):
                kind = "json-key" if _COLON_FOLLOWS.match(content, leaf.end) else "json-string"
                nodes.append(Element(kind, _unescaped(content, leaf.start, leaf.end)))
            case text:
                nodes.append(leaf if text[0] in "{[" else Element("json-literal", [leaf]))
        if depth > _DEEPEST:
            return None
    return Element("json", nodes)


def _is_container(text: str) -> bool:
    if not text.lstrip().startswith(("{", "[")):
        return False
    try:
        json.loads(text, parse_int=str)  # int() refuses very long numbers.
    except (ValueError, RecursionError):
        return False
    return True


def _new_line(depth: int) -> str:
    return "\n" + "  " * depth


def _unescaped(content: str, start: int, end: int) -> list[Node]:
    """A file or a command inside a string is unreadable until its escapes are decoded."""
    nodes: list[Node] = []
    for escape in _ESCAPE.finditer(content, start, end):
        character = json.loads(f'"{escape[0]}"')
        if character.isprintable() or character in "\n\t":
            if start < escape.start():
                nodes.append(verbatim(content, start, escape.start()))
            nodes.append(Text(escape.start(), escape.end(), character))
            start = escape.end()
    return [*nodes, verbatim(content, start, end)]
