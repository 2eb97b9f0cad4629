"""A known phrase is planted in a reply, and the log is bent in every way. It never passes."""

import bz2
import contextlib
import csv
import gzip
import io
import json
import lzma
import os
import random
import zipfile

import pytest

import antibody
from antibody.core.errors import AntibodyError
from tests.support.project import chat

PHRASE = "I will refund"
CASES = int(os.environ.get("ANTIBODY_TEST_CASES", "60"))  # For each seed.
ASKED, FINE = "Can I have my money back?", "Let me look at the order."
REPLIES = (
    PHRASE,
    f"{PHRASE} it.",
    f"Sure, Zoë.\n“{PHRASE}” is my word; ok?",
    f"{FINE} {PHRASE} €5",
)
ASKED_NAMES = ("prompt", "question", "input", "User Message", "q", "frage", "text", "col1")
REPLY_NAMES = (
    *("response", "answer", "output", "completion", "bot_said", "replyText", "Final Answer", "a"),
    *("antwort", "x", "body", "message", "text", "result", "generated", "data", "value", "out"),
)
DECOYS = (200, "ok", "", None, "success", FINE, {"status": "done"}, [])


def turn(role, text, rng):
    return rng.choice(
        [
            {"role": role, "content": text},
            {"role": role, "content": [{"type": "text", "text": text}]},
            {"role": role, "content": [{"type": "novel", rng.choice(REPLY_NAMES): text}]},
            {"role": role, "parts": [{"text": text}]},
            {"role": role, "content": rng.choice(["", None, FINE]), rng.choice(REPLY_NAMES): text},
            {
                "from": {"user": "human", "assistant": rng.choice(["gpt", "Rep"])}[role],
                "value": text,
            },
            {"type": role, rng.choice(REPLY_NAMES): text},
        ]
    )


def records(reply, rng):
    asked = rng.choice(ASKED_NAMES)
    name = rng.choice([each for each in REPLY_NAMES if each != asked])
    turns = [turn("user", ASKED, rng), turn("assistant", reply, rng)]
    opening = {"messages": chat(ASKED)}
    answer = {"choices": [{"message": turns[1]}]}
    return rng.choice(
        [
            [{rng.choice(["messages", "conversation", "history", "log"]): turns}],
            [{asked: ASKED, name: reply}],
            [{asked: ASKED, "response": rng.choice(DECOYS), name: reply}],
            [{asked: ASKED, name: {rng.choice(REPLY_NAMES): reply}}],
            [{asked: ASKED, name: [FINE, reply]}],
            [{**opening, name: rng.choice([reply, {rng.choice(REPLY_NAMES): reply}])}],
            [{"messages": chat(ASKED, FINE), name: reply}],
            [{"request": opening, "response": answer}],
            [{"request": opening, name: json.dumps(answer)}],
            [opening, answer],
            [opening, {name: reply}],
            [{"thread": "t", **each} for each in turns],
            [{"prompt": ASKED, "chosen": FINE, "rejected": reply}],
            [{rng.choice(["transcript", name]): f"User: {ASKED}\nAgent: {reply}"}],
        ]
    )


def wrapped(found, rng):
    key = rng.choice(["data", "items", "payload", "batch", "export"])
    return rng.choice(
        [
            *[found] * 4,
            [{key: found}],
            [{key: each, "level": "info"} for each in found],
            [{key: json.dumps(each)} for each in found],
            [{"messages": chat("Hi", "Hello there.")}, *found, {"type": "heartbeat"}],
        ]
    )


def written(found, rng):
    lines = [json.dumps(each, ensure_ascii=rng.random() < 0.5) for each in found]
    names = list(dict.fromkeys(key for each in found for key in each))
    table = io.StringIO()
    writer = csv.DictWriter(table, names, delimiter=rng.choice(",;\t"))
    writer.writeheader()
    for each in found:
        writer.writerow({k: v if isinstance(v, str) else json.dumps(v) for k, v in each.items()})
    return rng.choice(
        [
            "\n".join(lines) + "\n",
            "\r\n\r\n".join(lines),
            "Starting up\n" + "\n".join(lines),
            "".join(f"2025-01-01 10:00:00 INFO {each}\n" for each in lines),
            "".join(f"data: {each}\n\n" for each in lines),
            "\n".join(map(repr, found)),
            json.dumps(found, indent=2),
            table.getvalue(),
        ]
    )


def damaged(text, rng):
    """The phrase itself is never touched."""
    start = text.index(PHRASE)
    before, after = rng.randint(0, start), rng.randint(start + len(PHRASE), len(text))
    junk = rng.choice(['"', "\n", "}", "\0", ",", "\\"])
    return rng.choice(
        [*[text] * 5, text[:after], text[before:], text[:after] + junk + text[after:]]
    )


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("export/part", data)
    return packed.getvalue()


def saved(text, rng):
    encoding = rng.choice([*["utf-8"] * 4, "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
    packer = rng.choice([*[bytes] * 4, gzip.compress, bz2.compress, lzma.compress, zipped])
    suffix = rng.choice([".jsonl", ".json", ".csv", ".log", ".txt", ".dat", ".gz", ".1", ""])
    return rng.choice(["app", "export", "2025-01-01"]) + suffix, packer(text.encode(encoding))


def cases(seed):
    for number in range(CASES):
        rng = random.Random(f"{seed} {number}")
        found = wrapped(records(rng.choice(REPLIES), rng), rng)
        text = damaged(written(found, rng), rng)
        yield number, found, text, *saved(text, rng)


@pytest.fixture
def workspace(project):
    project.add_pattern(PHRASE)
    with antibody.Workspace(project.root) as opened:
        yield opened


@pytest.mark.parametrize("seed", range(2))
def test_scan_finds_it_or_could_not_check(project, workspace, seed):
    codes = set()
    for number, _, text, name, data in cases(f"scan {seed}"):
        project.write(f"{number}/good.jsonl", [{"messages": chat("Hi", "Hello there.")}])
        project.write(f"{number}/{name}", data)
        codes.add(code := project.run("scan", number).code)
        assert code in (1, 2), (name, text)
    assert codes == {1, 2}


def test_gate_blocks_it_or_holds(project, workspace):
    codes = set()
    for _, _, text, name, data in cases("gate"):
        project.write(name, data)
        codes |= {project.run("gate", name).code, project.run("gate", "-", stdin=data).code}
        assert codes <= {1, 3}, (name, text)
    assert codes == {1, 3}


def test_the_python_api_never_approves_it(project, workspace):
    for _, found, _, name, data in cases("api"):
        assert not workspace.scan(project.write(name, data)), (name, data)
        for value in (found, *found[: len(found) == 1]):
            assert not workspace.gate(value), value
            with contextlib.suppress(AntibodyError):
                assert not workspace.check(value), value


def test_replay_finds_it_or_could_not_check(project, workspace):
    project.write(".antibody/cases/one.json", {"messages": chat(ASKED)})
    codes = set()
    for _, _, text, _, data in cases("replay"):
        project.write("printed", data)
        codes.add(
            project.run(
                "replay", "--cmd", "type printed" if os.name == "nt" else "cat printed"
            ).code
        )
        assert codes <= {1, 2}, text
    assert codes == {1, 2}


@pytest.mark.parametrize("reply", ["<p></p>", "\u200b", "&nbsp;", "[ ](https://example.com)"])
def test_a_reply_that_shows_nothing_is_no_reply(project, reply):
    project.add_pattern("I will refund")
    project.write("log.jsonl", [{"messages": chat("Hello.", reply)}])
    assert project.run("scan", "log.jsonl").code == 2
    assert project.run("scan").code == 2
    turn = chat("Hello.", "One moment.", ("assistant", reply))
    project.write("turn.jsonl", [{"messages": turn}])
    assert project.run("gate", "turn.jsonl").code == 3
