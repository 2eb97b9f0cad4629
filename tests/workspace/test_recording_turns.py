"""Recording after every turn stores the text once, and loses no version."""

import json
import random

import pytest

import antibody
from antibody.core.limits import Limits
from antibody.logs import growing
from antibody.logs.messages import trace_of
from antibody.workspace.trace_files import encode_trace
from tests.support.project import chat


@pytest.fixture
def workspace(project):
    with antibody.Workspace(project.root) as opened:
        yield opened


def turns(count):
    return chat(*(text for n in range(count) for text in (f"Question {n}?", f"Answer {n}.")))


def record(workspace, *counts):
    return [workspace.record(turns(n), conversation_id="c", meta={"turn": n}) for n in counts]


def test_the_text_is_stored_once_and_every_id_still_resolves(project, workspace):
    ids = record(workspace, *range(1, 31))

    files = [path for path in project.root.glob("traces/**/*.json") if "Answer" in path.read_text()]
    assert files == [project.workspace.traces.path(ids[-1])]
    for count in (1, 12, 30):
        shown = project.run("show", ids[count - 1][:11], "--json").json
        assert (shown["id"], shown["messages"]) == (ids[count - 1], turns(count))
        assert shown["meta"]["turn"] == count
    assert record(workspace, 12) == [ids[11]]
    assert project.run("status", "--json").json["traces"] == 1


def test_a_version_with_a_verdict_keeps_its_file_and_its_rulings(project, workspace):
    project.add_pattern("Answer [01]")
    first, second = record(workspace, 1, 2)
    assert project.run("verdict", second, "ok", "--fm", "FM-001").code == 0
    *_, last = record(workspace, 3, 4, 5)
    assert project.run("verdict", first, "bad", "--note", "curt").code == 0

    assert project.workspace.traces.ids() == sorted([first, second, last])
    for _ in ("cold", "cached"):
        report = project.run("scan", "--json").json
        assert (report["traces"], report["results"][0]["hits"][0]["state"]) == (1, "dismissed")
    assert [each["trace"] for each in project.run("flags", "--json").json["flags"]] == [first]

    project.workspace.traces.path(last).unlink()
    assert project.run("scan", "--json").json["results"][0]["hits"][0]["trace"] == second


def test_a_retried_reply_keeps_both_endings(project, workspace):
    first, second = record(workspace, 1, 2)

    retried = workspace.record([*turns(1), *chat("Question 1?", "Another.")], conversation_id="c")

    assert project.workspace.traces.ids() == sorted([second, retried])
    assert project.run("show", first).code == 0


@pytest.mark.parametrize("named", [["--where", "turn=2"], 0, 1, -1])
def test_forget_takes_every_version(project, workspace, named):
    ids = record(workspace, 1, 2, 3)

    arguments = named if isinstance(named, list) else [ids[named]]
    assert project.run("forget", *arguments, "--yes").code == 0

    assert list(project.root.glob("traces/**/*.json")) == []


def exchange(rng, number):
    call = {"id": f"c{number}", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    asked, answered = chat(f" Cafe\u0301 {number}?\r\n", f"Answer {number}.")
    calling = {"role": "assistant", "content": None, "tool_calls": [call]}
    result = {"role": "tool", "tool_call_id": call["id"], "content": json.dumps({"n": number})}
    late = {"role": "user", "content": "Still there?"}
    return rng.choice(
        [[asked, answered], [asked, calling, result, answered], [asked, calling, late, result]]
    )


def test_reading_only_what_is_new_gives_the_same_trace_even_after_an_edit():
    rng, messages = random.Random(0), []
    for number in range(60):
        if number % 17 == 16:
            messages[0]["content"] += " Edited."
        for message in exchange(rng, number):
            messages.append(message)
            parts = rng.choice([[messages], [messages, "A reply."]])
            arguments = parts, "app", Limits(), None, "c"
            assert growing.grown_trace_of(*arguments) == trace_of(*arguments)


@pytest.mark.parametrize("name", ["c", "half a pair \ud83d"])
def test_a_file_written_turn_by_turn_is_the_file_written_whole(project, workspace, name):
    rng, messages, store = random.Random(0), [], project.workspace.traces
    for number in range(30):
        if number == 20:
            messages[5]["content"] = "Edited."
        messages += [*exchange(rng, number), *chat("Nul \0?", "Two\nlines.")]
        identifier = workspace.record(messages, conversation_id=name, meta={"turn": f"\0{number}"})
        stored = store.get(identifier)
        assert stored.messages == trace_of([messages], "app", Limits()).messages
        assert store.read_bytes(identifier) == encode_trace(stored)
    assert len(stored.supersedes) == 9


def test_a_file_that_changed_between_turns_is_read_again(project, workspace):
    *_, third = record(workspace, 1, 2, 3)
    workspace.record(turns(3), conversation_id="c", meta={"rating": 1})

    record(workspace, 4)

    assert project.run("show", third, "--json").json["meta"]["rating"] == 1


def test_what_is_read_does_not_grow_with_the_conversation(project, workspace, monkeypatch):
    record(workspace, 20)
    sizes = []

    def counting(parts, *rest):
        sizes.append(len(parts[0]))
        return trace_of(parts, *rest)

    monkeypatch.setattr(growing, "trace_of", counting)
    record(workspace, *range(21, 30))
    for count in range(30, 40):
        with antibody.Workspace(project.root) as for_one_request:
            record(for_one_request, count)

    assert max(sizes) == 4
