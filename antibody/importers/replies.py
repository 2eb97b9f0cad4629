"""A response that names no role: an AI SDK result, or the body that a model's own API returns."""

from antibody.core.trace import Message
from antibody.importers.blocks import read_content
from antibody.importers.fields import Fields, as_text, first, fold, objects
from antibody.importers.turns import read_turn

_MARKS = frozenset(
    {"finishreason", "stopreason", "completionreason", "generationid", "usage", "providermetadata"}
)


def is_generated(fields: Fields) -> bool:
    """Whether an object is a model's response, and not data that happens to have a `text`."""
    inner = objects(first(fields, "steps", "results"))[:1]
    return any(not _MARKS.isdisjoint(each) for each in (fields, *inner))


def read_bare_reply(fields: Fields) -> list[Message]:
    steps = filter(is_generated, objects(fields.get("steps")))
    if said := [each for step in steps for each in read_bare_reply(step)]:
        return said
    if not is_generated(fields):
        return _said(fields)
    if fields.get("object") and not isinstance(fields["object"], str):
        return read_content(as_text(fields["object"]), "assistant")
    results = objects(fields.get("results"))[:1]
    return _said(fields) or read_content([each.get("outputtext") for each in results], "assistant")


def _said(fields: Fields) -> list[Message]:
    # In the Responses API, `text` holds settings.
    text = None if "format" in fold(fields.get("text")) else fields.get("text")
    content = first(fields, "content") or text
    said = read_turn(
        {"role": "assistant", "content": content, "toolcalls": fields.get("toolcalls")}
    )
    if not any(each.role == "tool" for each in said):
        results = [{**each, "type": "tool-result"} for each in objects(fields.get("toolresults"))]
        said += read_content(results, "tool")
    return said
