"""tau-bench results. The simulated user's script, under `info`, is no part of the conversation."""

from antibody.importers.base import Conversation, Found, Record, whole_records
from antibody.importers.context import context
from antibody.importers.fields import Fields, as_list, dig, first
from antibody.importers.mapping import FieldMap
from antibody.importers.turns import read_turns


def claims(fields: Fields) -> bool:
    return "taskid" in fields and ("traj" in fields or "terminationreason" in fields)


def read(record: Record, field_map: FieldMap) -> list[Found] | None:
    fields = record.fields
    if not (turns := as_list(first(fields, "traj", "messages"))):
        return None
    meta = context(
        fields.get("id"),
        time=fields.get("starttime"),
        task_id=fields["taskid"],
        trial=fields.get("trial"),
        reward=fields.get("reward", dig(fields, "rewardinfo", "reward")),
    )
    return [Conversation(read_turns(turns, field_map.roles), record.place, meta)]


FORMAT = whole_records("tau-bench", claims, read)
