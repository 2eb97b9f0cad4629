"""Content blocks, in every provider's spelling: text, media, tool calls and tool results."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from antibody.core.trace import Message, Role, tool_call
from antibody.logs.fields import (
    Fields,
    as_name,
    as_text,
    decoded,
    dig,
    first,
    fold,
    kind_of,
    objects,
)

# Text of the message that holds the block, or a call or result that is a message of its own.
Piece = str | Message

_TEXT = frozenset({"text", "inputtext", "outputtext", "refusal", "plaintext", "textplain"})
_HIDDEN = re.compile(
    r".*(reasoning|thinking).*|thoughts?|think|step(start|finish)|source(url|document)?|cachepoint"
    r"|itemreference|mcplisttools|(mcp|tool)approval(request|response)|tokenbudget|compaction"
    r"|additionaltools|compactiontrigger|configurationupdate"
)
_MEDIA = re.compile(
    r"(input|output)?(?P<what>image|audio|video|file|document|blob|uri|binary|media)"
    r"(url|data|file|id|assetpointer)?|containerupload|computerscreenshot|localimage"
)
_CALL = re.compile(r".*tooluse|.+call")
_RESULT = re.compile(
    r".*(tool(call)?(result|return|response|error)|call(output|result))|function(result|response)"
    r"|toolsearchoutput|programoutput"
)
_FAILED = re.compile(
    r"(output|outcome|tool(call)?)?(error|failed|failure|denied|deadlineexceeded)|retryprompt"
)
_FAILED_OUTPUT = re.compile(r"error(text|json)|executiondenied|.+toolresulterror")
_SERVER_TOOL = ("servertoolcall", "servertoolcallresponse")
_ARGUMENTS = (
    *("arguments", "args", "input", "parameters", "action", "operation", "queries", "code"),
    *("toolinput", "toolargs", "params", "paramsasjson", "content"),
)
CALL_IDS = ("callid", "toolcallid", "tooluseid", "id")
_NAMES = ("name", "toolname", "functionname", "function", "tool")
_RESULT_FIELDS = (
    "content",
    "output",
    "result",
    "response",
    "results",
    "outputs",
    "toolresult",
    "observation",
    "error",
)
_RESULT_LABELS = frozenset(
    (*CALL_IDS, *_NAMES, "type", "partkind", "iserror", "status", "cachecontrol")
)
_OUTPUT_WRAPPERS = frozenset({"text", "json", "errortext", "errorjson", "content"})
_UNTYPED_MEDIA = ("inlinedata", "filedata", "image", "imageurl", "document", "video", "audio")
_UNTYPED_HIDDEN = frozenset({"reasoningcontent", "cachepoint", "thoughtsignature", "thought"})
_OPAQUE = frozenset({"encryptedcontent", "encryptedindex", "encryptedstdout", "signature"})
_DATA_URL = re.compile(r"data:(\w+)/[\w.+-]+;base64,[A-Za-z0-9+/=]{64,}")
# Base64 in a JSON field. Hexadecimal and gene sequences are in one case, and are kept.
_ENCODED = re.compile(
    r'("(?:data|blob|bytes|image|screenshot|\w{0,20}(?:base64|b64)\w{0,20})": ?")'
    r'(?=[^"]{0,255}[g-z])(?=[^"]{0,255}[G-Z])[A-Za-z0-9+/=]{256,}"'
)


def read_content(content: object, role: Role) -> list[Message]:
    """Split content into messages: neighbouring text joins, and calls and results stand alone."""
    messages: list[Message] = []
    texts: list[str] = []
    for piece in _pieces(content):
        if isinstance(piece, str):
            if piece:
                texts.append(piece)
        else:
            messages += (Message(role, "\n".join(texts)), piece)
            texts = []
    messages.append(Message(role, "\n".join(texts)))
    return [each for each in messages if each.content.strip() or each.error]


def is_tool_block(fields: Fields) -> bool:
    kind = kind_of(fields, "type", "partkind")
    if not kind:
        return _is_bare_call(fields)
    return bool(_RESULT.fullmatch(kind)) or _is_call(kind, fields)


def _is_bare_call(fields: Fields) -> bool:
    return (
        "toolcallid" in fields and "toolname" in fields and ("input" in fields or "args" in fields)
    )


def _is_call(kind: str, fields: Fields) -> bool:
    if kind == "program":  # Code with which the model calls its tools, in the Responses API.
        return "callid" in fields and "code" in fields
    # A log's own "llm_call" or "api_call" is no tool call.
    return (
        bool(_CALL.fullmatch(kind))
        and not kind.startswith(("llm", "api", "model", "chat", "phone"))
        and not fields.keys().isdisjoint((*_NAMES, *CALL_IDS, "toolcall"))
    )


def is_hidden_block(fields: Fields) -> bool:
    return bool(_HIDDEN.fullmatch(kind_of(fields, "type", "partkind")))


def read_call(value: object, default_name: str = "") -> Message:
    outer = fold(decoded(value))
    outer = fold(outer.get("toolcall")) or outer
    inner = fold(first(outer, "function", "custom", "functioncall")) or outer
    name = next((each for key in _NAMES if (each := as_name(inner.get(key)))), default_name)
    arguments = next((inner[key] for key in _ARGUMENTS if inner.get(key) is not None), None)
    return named_call(name, arguments, as_name(first(outer, *CALL_IDS, "requestid")))


def named_call(name: str, arguments: object, call_id: str = "") -> Message:
    arguments = {} if arguments in (None, "") else decoded(arguments)
    return tool_call(name or "tool", arguments, call_id or None)


def tool_result(
    output: object, name: object = None, call_id: object = None, *, error: bool = False
) -> Message:
    """`error` is the mark on the result's envelope. One on the output's own wrapper counts too."""
    if isinstance(output, dict) and not error:
        fields = fold(output)
        error = fields.get("iserror") is True or bool(_FAILED_OUTPUT.fullmatch(kind_of(fields)))
    text = result_text(output)
    return Message("tool", text, as_name(name) or None, as_name(call_id) or None, error)


def is_marked_failed(envelope: Fields) -> bool:
    """Whether the log itself says that a tool failed. What the tool returned is not consulted."""
    labels = ("status", "state", "outcome", "type", "partkind")
    marks = (envelope.get(key) for key in ("iserror", "error", "errortext"))
    return any(each and each not in ("false", "False") for each in marks) or any(
        _FAILED.fullmatch(kind_of(envelope, key)) for key in labels if key in envelope
    )


def result_text(output: object) -> str:
    """What a tool returned. Blocks become their text, and data stays data."""
    if isinstance(output, str):
        return _without_base64(output)
    fields = fold(output)
    if "value" in fields and kind_of(fields) in _OUTPUT_WRAPPERS:
        return result_text(fields["value"])
    if "content" in fields and fields.keys() <= {"content", "iserror", "structuredcontent", "meta"}:
        output = fields["content"] if are_blocks(fields["content"]) else output  # MCP
    blocks = [output] if isinstance(output, dict) and kind_of(fields) else output
    if are_blocks(blocks):
        return "\n".join(each.content for each in read_content(blocks, "tool"))
    return _without_base64(as_text(_without_bytes(output)))


def _without_base64(text: str) -> str:
    return _ENCODED.sub(r'\1[file]"', _DATA_URL.sub(lambda match: _placeholder(match[1]), text))


def are_blocks(value: object) -> bool:
    """Whether a tool's result is content blocks, and not data that happens to have a `type`."""
    return isinstance(value, list) and any(map(_is_plain_block, map(fold, value)))


def _is_plain_block(fields: Fields) -> bool:
    if not (kind := kind_of(fields)):
        return len(fields) == 1 and not fields.keys().isdisjoint(
            ("text", "json", "image", "tooluse", "toolresult")
        )
    if kind in _TEXT:
        return isinstance(fields.get("text", fields.get("content")), str)
    carriers = ("source", "data", "imageurl", "image", "base64", "fileid", "filedata")
    return bool(_MEDIA.fullmatch(kind)) and not fields.keys().isdisjoint(carriers)


def _pieces(content: object) -> Iterator[Piece]:
    if isinstance(content, list) and are_tokens(content):
        yield "".join(content)
    elif isinstance(content, list):
        for block in _with_citations_joined(content):
            yield from _pieces(block)
    elif not isinstance(content, dict):
        yield as_text(content)
    elif fields := {key: each for key, each in fold(content).items() if each is not None}:
        kind = kind_of(fields, "type", "partkind", "blocktype", "kind")
        found = _typed(kind, fields) if kind else _untyped(fields)
        # What is not understood is kept whole: it may be the model's structured answer.
        yield from [as_text(_without_bytes(content))] if found is None else found


def are_tokens(items: list[Any]) -> bool:
    """The pieces of a streamed text bring their own spaces, which paragraphs do not."""
    if len(items) < 2 or not all(isinstance(each, str) and len(each) < 40 for each in items):
        return False
    return any(each.startswith(" ") for each in items[1:]) or items[0].endswith(" ")


def _with_citations_joined(blocks: list[Any]) -> list[Any]:
    """Anthropic starts a new block at each cited claim, even in the middle of a sentence."""
    if not any(map(_is_cited, blocks)):
        return blocks
    joined: list[Any] = []
    for is_text, run in groupby(blocks, lambda each: dig(each, "type") == "text"):
        alike = list(run)
        joined += ["".join(as_text(dig(each, "text")) for each in alike)] if is_text else alike
    return joined


def _is_cited(block: object) -> bool:
    cited = block.get("citations") if isinstance(block, dict) else None
    return bool(cited) and any("citedtext" in each for each in objects(cited))


def _typed(kind: str, fields: Fields) -> list[Piece] | None:
    if kind in _TEXT:
        text = first(fields, "text", "content", "refusal", "value")
        hidden = fields.get("thought") is True
        return [] if hidden else [as_text(dig(text, "value") or text)]
    if "toolcallid" in fields and "state" in fields:
        return _call_with_result(fields, as_name(fields.get("type")).removeprefix("tool-"))
    if "toolinvocation" in fields:
        return _call_with_result(fold(fields["toolinvocation"]), "")
    if _HIDDEN.fullmatch(kind) or as_name(fields.get("type")).startswith("data-"):
        return []
    if kind in _SERVER_TOOL and isinstance(fields.get(kind), dict):
        return [_server_tool(kind, fields)]
    if _RESULT.fullmatch(kind):
        return [_result(fields)]
    if _is_call(kind, fields):
        return _hosted_call(fields)
    if _MEDIA.fullmatch(kind):
        return _media(kind, fields)
    if kind == "searchresult":
        return [as_name(fields.get("title")), as_name(fields.get("source")), *_inner(fields)]
    if kind == "nonstandard":
        return list(_pieces(fields.get("value")))
    if isinstance(fields.get("text"), str):
        return [fields["text"]]
    return _untyped(fields) if len(fields) == 2 else None


def _untyped(fields: Fields) -> list[Piece] | None:
    """Gemini and Bedrock name a block by its one key."""
    if _is_bare_call(fields):
        return [read_call(fields)]
    if call := first(fields, "functioncall", "tooluse"):
        return [read_call(call)]
    if response := fold(fields.get("functionresponse")):
        failed = bool(fold(response.get("response")).get("error"))  # Gemini's documented key.
        name, call_id = response.get("name"), response.get("id")
        return [tool_result(_unwrapped(response), name, call_id, error=failed)]
    if result := fold(fields.get("toolresult")):
        return [_result(result)]
    if fields.get("thought") is True or fields.keys() <= _UNTYPED_HIDDEN:
        return []
    if code := fields.get("executablecode"):
        return [named_call("code_execution", code)]
    if outcome := fold(fields.get("codeexecutionresult")):
        return [
            tool_result(
                first(outcome, "output", "outcome"),
                "code_execution",
                error=is_marked_failed(outcome),
            )
        ]
    for key in _UNTYPED_MEDIA:
        if isinstance(fields.get(key), dict):
            return _media(key, fold(fields[key]))
    known = fields.keys() - _UNTYPED_HIDDEN - {"type", "cachecontrol", "partmetadata", "index"}
    if len(known) != 1:
        return None
    key = known.pop()
    if key == "json":
        return [as_text(fields[key])]
    if key == "citationscontent":
        return _inner(fold(fields[key]))
    return list(_pieces(fields[key])) if key in ("text", "guardcontent", "parts") else None


def _inner(fields: Fields) -> list[Piece]:
    return list(_pieces(fields.get("content")))


def _unwrapped(response: Fields) -> object:
    """Gemini wants an object, so clients wrap whatever a tool returned in one."""
    value = response.get("response")
    fields = fold(value)
    if fields.get("name") == response.get("name"):
        fields.pop("name", None)
    if len(fields) == 1 and fields.keys() <= {"result", "output", "content", "response"}:
        return next(iter(fields.values()))
    return value


def _result(fields: Fields) -> Message:
    output = next((fields[key] for key in _RESULT_FIELDS if fields.get(key) is not None), None)
    if output is None:
        output = {key: each for key, each in fields.items() if key not in _RESULT_LABELS} or None
    name, call_id = first(fields, "name", "toolname"), first(fields, *CALL_IDS)
    return tool_result(output, name, call_id, error=is_marked_failed(fields))


def _server_tool(kind: str, fields: Fields) -> Message:
    """OpenTelemetry keeps the provider's own fields in an object named after the part's type."""
    own = {key: each for key, each in fields[kind].items() if key != "type"}
    name, call_id = as_name(fields.get("name") or fields[kind].get("type")), fields.get("id")
    if kind == "servertoolcall":
        return named_call(name, own.get("arguments", own), as_name(call_id))
    output = first(fold(own), *_RESULT_FIELDS) or own
    return tool_result(output, None, call_id, error=is_marked_failed(fold(own)))


def _hosted_call(fields: Fields) -> list[Piece]:
    """A call. One that the provider ran itself is named by its type, and may hold its result."""
    kind = as_name(fields.get("type")).removesuffix("_call")
    call = read_call(
        {"arguments": {"code": fields["code"]}, **fields} if kind == "program" else fields, kind
    )
    output = first(fields, "output", "outputs", "results", "result", "error")
    call.error = output is None and is_marked_failed(fields)
    if output is None:
        return [call]
    shown = "[image]" if kind == "image_generation" else output
    return [call, tool_result(shown, call.tool, call.call_id, error=is_marked_failed(fields))]


def _call_with_result(fields: Fields, name: str) -> list[Piece]:
    # Arguments that did not fit the tool's schema are kept under another name.
    call = read_call({"input": fields.get("rawinput"), **fields}, name)
    output = first(fields, "output", "result", "errortext")
    if output is None:
        output = fields.get("output", fields.get("result"))  # An empty list is a result too.
    if fields.get("state") == "output-denied":
        output = f"[denied] {as_name(dig(fields.get('approval'), 'reason'))}".strip()
    return [call, tool_result(output, call.tool, call.call_id, error=is_marked_failed(fields))]


def _media(kind: str, fields: Fields) -> list[Piece]:
    source = fold(fields.get("source"))
    if kind_of(source) in ("text", "content"):
        # The model read this text, so checks of what a reply rests on need it too.
        return ["[file]", *_pieces(first(source, "data", "content"))]
    mime = as_name(first(fields, "modality", "mimetype", "mediatype"))
    return [_placeholder(f"{kind} {mime}".replace("screenshot", "image"))]


def _placeholder(description: str) -> str:
    return next(
        (f"[{each}]" for each in ("image", "audio", "video") if each in description), "[file]"
    )


def _without_bytes(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_bytes(each) for each in value]
    if not isinstance(value, dict):
        return result_text(value) if isinstance(value, str) else value
    if value.get("type") in ("base64", "Buffer") or value.get("kind") == "binary":
        return _placeholder(as_name(value.get("media_type")))
    return {
        key: _without_bytes(each)
        for key, each in value.items()
        if key.replace("_", "").lower() not in _OPAQUE or len(as_name(each)) < 64
    }
