"""A message with its replies nested inside it, as in OpenAssistant: a conversation a branch."""

from dataclasses import dataclass

from antibody.core.limits import Limits
from antibody.logs.base import Conversation, Format, Found, Reader, Record
from antibody.logs.branches import Node, every_branch
from antibody.logs.context import context_of
from antibody.logs.fields import Fields, as_list, fold
from antibody.logs.mapping import FieldMap
from antibody.logs.turns import has_turn_fields, is_turn, read_turn


def claims(fields: Fields) -> bool:
    root = _root(fields)
    return "replies" in root and has_turn_fields(root) and any(map(is_turn, _replies(root)))


def _root(fields: Fields) -> Fields:
    return fields if "replies" in fields else fold(fields.get("prompt") or fields.get("root"))


def _replies(fields: Fields) -> list[object]:
    return as_list(fields.get("replies"))


@dataclass
class _ReplyTreeReader(Reader):
    field_map: FieldMap
    limits: Limits

    def add(self, record: Record) -> list[Found]:
        nodes: list[Node] = []
        pending: list[tuple[int | None, object]] = [(None, _root(record.fields))]
        while pending:
            parent, turn = pending.pop()
            pending += [(len(nodes), each) for each in reversed(_replies(fold(turn)))]
            nodes.append(Node(parent, read_turn(turn, self.field_map.roles)))
        thread = [each for node in nodes for each in node.messages]
        meta = context_of(record.fields)
        branches = every_branch(nodes, self.limits) or [thread]
        return [Conversation(each, record.place, meta) for each in branches]


FORMAT = Format("tree", claims, _ReplyTreeReader, is_generic=True)
