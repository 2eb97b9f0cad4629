"""Files that are refused by name, since a generic reader would take them for something else."""

import re
from collections.abc import Callable

from antibody.core.limits import Limits
from antibody.logs.base import Format, Found, Held, Reader, Record, problem_at
from antibody.logs.fields import Fields, as_list, as_name, objects
from antibody.logs.mapping import FieldMap

_MARKS = frozenset(
    (
        *("say", "ask", "bubbleid", "composerid", "tabs", "toolcall", "messageid", "projectid"),
        *("role", "messages", "history", "kind"),
    )
)
_CLINE_TASK = re.compile(r"\s*<(task>|user_input mode=)")


def _is_cline(fields: Fields) -> bool:
    if fields.get("type") in ("say", "ask"):
        return "ts" in fields
    if "messages" in fields:  # A request that a proxy logged has no times, and is read as one.
        return any(
            "ts" in each and _is_cline(each) for each in objects(as_list(fields["messages"])[:1])
        )
    if fields.get("role") != "user" or not isinstance(fields.get("content"), list):
        return False
    texts = [as_name(each.get("text")) for each in objects(fields["content"])]
    if any(each.startswith("<environment_details>") for each in texts):
        return True
    return "ts" in fields and any(map(_CLINE_TASK.match, texts))


def _is_cursor(fields: Fields) -> bool:
    if "bubbleid" in fields or "composerid" in fields:
        return True
    return any("bubbles" in each for each in objects(fields.get("tabs"))[:1])


def _is_cursor_stream(fields: Fields) -> bool:
    return fields.get("type") == "tool_call" and fields.keys() >= {
        "subtype",
        "toolcall",
        "sessionid",
    }


def _is_opencode_store(fields: Fields) -> bool:
    own = as_name(fields.get("id"))
    is_in_session = as_name(fields.get("sessionid")).startswith("ses_")
    return is_in_session and own.startswith(("prt_", "msg_")) and "content" not in fields


def _is_kiro(fields: Fields) -> bool:
    """The editor's session has "On it." for each reply, and the real one in another file."""
    if "history" in fields:
        opening = objects(as_list(fields["history"])[:2])
        return any(each.keys() >= {"executionid", "message"} for each in opening)
    is_turn = fields.get("kind") in ("Prompt", "AssistantMessage")
    return is_turn and fields.keys() == {"version", "kind", "data"}


_PRODUCTS: dict[Callable[[Fields], bool], str] = {
    _is_cline: "a task of Cline or Roo Code, which antibody does not read. Log its calls to the "
    "model through a proxy such as LiteLLM, and import those.",
    _is_cursor: "from Cursor's database, which antibody does not read. Import the JSONL files "
    "under ~/.cursor/projects/*/agent-transcripts instead.",
    _is_cursor_stream: "the stream of Cursor's CLI, which antibody does not read. Import the JSONL "
    "files under ~/.cursor/projects/*/agent-transcripts instead.",
    _is_kiro: "a session of Kiro, which antibody does not read. Write its turns as a list of "
    "`messages`, each with a role and content.",
    _is_opencode_store: "one piece of a session in OpenCode's own store. Run `opencode export`, "
    "and import what it prints.",
}


def claims(fields: Fields) -> bool:
    return not _MARKS.isdisjoint(fields)


class _Refuser(Reader):
    def __init__(self, field_map: FieldMap, limits: Limits) -> None:
        self._is_refused = False

    def add(self, record: Record) -> list[Found] | None:
        if self._is_refused:
            return [Held()]  # One refusal speaks for the rest of the file.
        for is_theirs, advice in _PRODUCTS.items():
            if is_theirs(record.fields):
                self._is_refused = True
                return [problem_at(record.place, f"this is {advice}")]
        return None


FORMAT = Format("unsupported", claims, _Refuser)
