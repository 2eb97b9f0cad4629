"""Conversations that are spread over records: paired lines, reply trees and rows."""

import pytest

from tests.logs.products import user


def assistant(text):
    return {"role": "assistant", "content": text}


def request(text):
    return {"model": "m", "messages": [user(text)]}


def completion(text):
    return {"id": f"chatcmpl-{text}", "choices": [{"message": assistant(text)}]}


def exchange(number):
    return [f"user: Q{number}", f"assistant: A{number}"]


PAIRS = {
    "openai": lambda asked, reply: [request(asked), completion(reply)],
    "plain": lambda asked, reply: [{"messages": [user(asked)]}, completion(reply)],
    "anthropic": lambda asked, reply: [
        request(asked),
        {"type": "message", **assistant(reply), "stop_reason": "end_turn"},
    ],
    "responses": lambda asked, reply: [
        {"model": "m", "input": asked},
        {"object": "response", "output": [{"type": "message", **assistant(reply)}]},
    ],
    "gemini": lambda asked, reply: [
        {"contents": [{"parts": [{"text": asked}]}]},
        {"candidates": [{"content": {"parts": [{"text": reply}]}, "finishReason": "STOP"}]},
    ],
    "wrapped": lambda asked, reply: [
        {"type": "request", "body": request(asked)},
        {"event": "heartbeat"},
        {"type": "response", "body": completion(reply)},
    ],
    "streamed": lambda asked, reply: [
        request(asked),
        {"id": reply, "choices": [{"delta": {"content": reply[0]}}]},
        {"id": reply, "choices": [{"delta": {"content": reply[1:]}, "finish_reason": "stop"}]},
    ],
    "one line": lambda asked, reply: [[request(asked), completion(reply)]],
}


@pytest.mark.parametrize("name", PAIRS)
def test_a_response_joins_the_request_before_it(read, said, name):
    log = PAIRS[name]("Q1", "A1") + PAIRS[name]("Q2", "A2")
    assert said(log) == [exchange(1), exchange(2)]
    assert read(log)[1] == []


def test_overlapping_requests_are_not_guessed_at(read):
    log = [request("Q1"), request("Q2"), completion("A2"), request("Q3"), completion("A1")]
    traces, [warning] = read([*log, completion("A3"), request("Q4"), completion("A4")])
    assert [len(each.messages) for each in traces] == [1, 1, 1, 1, 1, 1, 2]
    assert (warning.line, warning.warning) == (3, True)
    assert "request_id" in warning.message


def test_overlapping_requests_are_told_apart_by_an_id(said):
    lines = [(1, request("Q1")), (2, request("Q2")), (1, completion("A1")), (2, completion("A2"))]
    assert said([{"request_id": key, **each} for key, each in lines]) == [exchange(1), exchange(2)]


def test_an_error_closes_its_request(said):
    log = [request("Q1"), {"error": {"message": "overloaded"}}, request("Q2"), completion("A2")]
    assert said(log) == [["user: Q1"], exchange(2)]


def test_separate_conversations_and_files_are_not_paired(said):
    apart = [["user: Q1"], ["assistant: A1"]]
    assert said([{"messages": [user("Q1")]}, {"messages": [assistant("A1")]}]) == apart
    assert said([request("Q1")], [completion("A1")]) == apart


def node(role, text, *replies):
    return {"role": role, "text": text, "replies": list(replies)}


def linked(*rows):
    names = ("message_id", "parent_id", "role", "text")
    return [{"message_tree_id": "t", **dict(zip(names, row, strict=True))} for row in rows]


BRANCHES = [[*exchange(1), "user: Q2"], ["user: Q1", "assistant: B1"]]


def test_each_branch_of_a_nested_tree_is_a_conversation(said):
    replies = node("assistant", "A1", node("prompter", "Q2")), node("assistant", "B1")
    root = node("prompter", "Q1", *replies)
    assert said([{"message_tree_id": "t", "prompt": root}]) == said([root]) == BRANCHES


def test_each_branch_of_rows_with_parents_is_a_conversation(said):
    rows = linked(
        (1, None, "prompter", "Q1"),
        (2, 1, "assistant", "A1"),
        (3, 1, "assistant", "B1"),
        (4, 2, "prompter", "Q2"),
    )
    assert said(rows) == BRANCHES


def test_replies_by_both_speakers_are_one_thread(said):
    thread = [[*exchange(1), "user: Q2"]]
    assert said([node("user", "Q1", node("assistant", "A1"), node("user", "Q2"))]) == thread
    rows = linked((1, None, "user", "Q1"), (2, 1, "assistant", "A1"), (3, 1, "user", "Q2"))
    assert said(rows) == thread


def test_a_tree_whose_branches_outgrow_the_limit_is_refused(read):
    replies = [node("assistant", f"A{number}") for number in range(70)]
    traces, [problem] = read([node("user", "x" * 1024 * 1024, *replies)])
    assert traces == []
    assert "conversation_mb" in problem.message


@pytest.mark.parametrize(
    ("later", "earlier"),
    [
        ("1/2/2025 1:00 PM", "1/2/2025 9:58 AM"),
        ("01.02.2025 00:01", "31.01.2025 23:59"),
        ("2025/01/02 10:00:01", "2025/01/02 9:00:00"),
    ],
)
def test_rows_are_ordered_by_a_spreadsheets_times(said, later, earlier):
    rows = [{"time": later, **assistant("A1")}, {"time": earlier, **user("Q1")}]
    assert said([{"chat_id": 1, **each} for each in rows]) == [exchange(1)]


def test_ambiguous_dates_leave_rows_in_the_files_order(said):
    for times in (["1/2/2025 9:00", "2/1/2025 9:00"], ["2/1/2025 9:00", "1/2/2025 9:00"]):
        rows = [{"time": times[0], **user("Q1")}, {"time": times[1], **assistant("A1")}]
        assert said([{"chat_id": 1, **each} for each in rows]) == [exchange(1)]


@pytest.mark.parametrize("mapped", [False, True])
def test_a_blank_conversation_id_is_that_of_the_row_above(project, tmp_path, mapped):
    path = tmp_path / "merged.csv"
    rows = "a,user,Q1\n,assistant,A1\nb,user,Q2\n,assistant,A2\n"
    path.write_text(f"{'case' if mapped else 'chat id'},role,content\n{rows}", encoding="utf-8")
    named = ["--map", "conversation_id=case"] if mapped else []
    shown = project.run("import", str(path), *named, "--dry-run", "--json").json
    assert len(shown["ids"]) == 2
    assert [each["content"] for each in shown["first"]["messages"]] == ["Q1", "A1"]
