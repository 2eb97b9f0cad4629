"""Replies and turns that name no role, or sit where a reader of messages would not look."""

import pytest

from tests.logs.products import text, user
from tests.logs.test_joining import assistant, exchange

STOPPED = {"finishReason": "stop"}
CALL = "assistant: [tool_call] find({})"


def parts(*each):
    return {"parts": list(each)}


@pytest.mark.parametrize(
    "record",
    [
        {"chat_history": [{"role": "USER", "message": "Q1"}], "text": "A1"},
        {"request": {"message": "Q1"}, "response": {"text": "A1", "generation_id": "g"}},
        {"input": [user("Q1")], "output": {"steps": [{"content": [text("A1")], **STOPPED}]}},
        {"input": [user("Q1")], "output": {"outputBodyJson": {"content": [{"text": "A1"}]}}},
        {
            "input": {"inputBodyJson": {"prompt": "Q1"}, "inputTokenCount": 1},
            "output": {"outputBodyJson": {"generation": "A1"}, "outputTokenCount": 1},
        },
        {
            "modelInput": {"inputText": "Q1"},
            "modelOutput": {"results": [{"outputText": "A1", "completionReason": "FINISH"}]},
        },
    ],
)
def test_a_reply_with_no_role_is_found(said, record):
    assert said([record]) == [exchange(1)]


def test_a_generated_object_is_the_reply(said):
    record = {"input": [user("Q1")], "output": {"object": {"n": 1}, "usage": {}}}
    assert said([record]) == [["user: Q1", 'assistant: {"n":1}']]


def test_a_prompt_in_a_chat_template_is_no_reply_but_an_echo_is(said):
    assert said([{"messages": [user("Hi")], "text": "[INST] Hi [/INST]"}]) == [["user: Hi"]]
    echo = {"messages": [user("Hi")], "text": "Hi there"}
    assert said([echo]) == [["user: Hi", "assistant: Hi there"]]


def test_a_response_that_was_not_read_is_reported_once(read):
    traces, [warning] = read([{"messages": [user(each)], "output": {"x": "A"}} for each in "PQ"])
    assert len(traces) == 2
    assert warning.warning
    assert "output.FIELD" in warning.message


def test_langgraph_updates_are_joined_up_to_each_reply(read, said):
    updates = [
        {"agent": {"messages": [{"type": "ai", "tool_calls": [{"name": "find"}], "content": ""}]}},
        {"tools": {"messages": [{"type": "tool", "content": "R"}]}},
        {"agent": {"messages": [{"type": "ai", "content": "A1"}]}},
    ]
    steps = [CALL, "tool: R", "assistant: A1"]
    assert said(updates + updates[2:]) == [steps, steps[2:]]
    assert said([{"messages": [user("Q1")]}, *updates]) == [["user: Q1", *steps]]
    [trace], [warning] = read(updates)
    assert "what the user asked" in warning.message
    assert trace.messages[1].tool == "find"


def test_saved_prompts_do_not_hide_an_exports_conversations(said):
    chats = [{"messages": [user(f"Q{n}"), assistant(f"A{n}")]} for n in (1, 2)]
    assert said([{"history": chats, "prompts": [{"content": "P"}]}]) == [exchange(1), exchange(2)]


@pytest.mark.parametrize(
    "steps",
    [
        {"tool_uses": [{"name": "find", "args": {}}]},
        {"invocation_events": [{"content": parts({"function_call": {"name": "find"}})}]},
    ],
)
def test_an_adk_eval_case_has_its_calls_before_its_reply(said, steps):
    turn = {
        "user_content": parts({"text": "Q1"}),
        "final_response": parts({"text": "A1"}),
        "intermediate_data": steps,
    }
    assert said([{"eval_cases": [{"conversation": [turn]}]}]) == [
        ["user: Q1", CALL, "assistant: A1"]
    ]


def test_ai_studio_keeps_whole_text_and_drops_thoughts(said):
    chunks = [
        {"role": "user", "text": "Q1"},
        {"role": "model", "text": "Hmm.", "isThought": True},
        {"role": "model", "text": "A1", **parts({"text": "A"}, {"text": "1"})},
    ]
    assert said([{"chunkedPrompt": {"chunks": chunks}}]) == [exchange(1)]


def test_a_bedrock_stream_is_one_reply(said):
    def delta(index, **piece):
        return {"contentBlockDelta": {"contentBlockIndex": index, "delta": piece}}

    events = [
        {"messageStart": {"role": "assistant"}},
        *(delta(0, text=each) for each in "A1"),
        {"contentBlockStart": {"contentBlockIndex": 1, "start": {"toolUse": {"name": "find"}}}},
        *(delta(1, toolUse={"input": each}) for each in ('{"n"', ":1}")),
        {"messageStop": {"stopReason": "tool_use"}},
    ]
    assert said(events) == [["assistant: A1", 'assistant: [tool_call] find({"n":1})']]


def test_a_cited_claim_stays_in_its_sentence(said):
    blocks = [text("It is "), text("blue", citations=[{"cited_text": "Blue."}]), text(".")]
    assert said([{"messages": [assistant(blocks)]}]) == [["assistant: It is blue."]]


def test_a_tools_error_is_kept_beside_its_output(said):
    result = {"role": "tool", "content": "R", "error": {"message": "Timed out."}}
    assert said([{"messages": [result]}]) == [["tool: R\nTimed out."]]


def test_results_of_the_simulated_users_tools_are_left_out(said):
    turns = [{"role": "tool", "content": "R", "requestor": "user"}, user("Q1"), assistant("A1")]
    assert said([{"task_id": 1, "termination_reason": "stop", "messages": turns}]) == [exchange(1)]


def test_a_command_output_in_a_bare_list_is_a_tools(said):
    output = "<returncode>0</returncode>"
    assert said([user("Q1"), assistant("A1"), user(output)]) == [[*exchange(1), f"tool: {output}"]]


def test_branches_that_cannot_be_told_apart_are_reported(read):
    rows = [{**user(each), "id": each, "parentId": "gone"} for each in "PQ"]
    _, [warning] = read([*rows, assistant("A")])
    assert "branches" in warning.message


def test_langchains_streamed_pieces_are_one_reply(said):
    pieces = [{"type": "AIMessageChunk", "content": each, "id": "r"} for each in ("A", " ", "1")]
    whole = {"type": "AIMessageChunk", "content": "A2", "id": "s"}
    assert said([user("Q1"), *pieces, whole]) == [["user: Q1", "assistant: A 1", "assistant: A2"]]


def test_mapping_only_the_reply_keeps_the_request(project):
    record = {"messages": [user("Which one?")], "output": {"x": "That one."}}
    project.write("log.json", record)
    shown = project.run("import", "log.json", "--dry-run", "--map", "output=output.x").out
    assert shown.index("Which one?") < shown.index("That one.")


def test_the_runs_of_a_pydantic_history_raise_no_warning(read):
    history = [
        {"kind": kind, "run_id": run, **parts({"part_kind": part, "content": run})}
        for run in "ab"
        for kind, part in (("request", "user-prompt"), ("response", "text"))
    ]
    [trace], problems = read(history)
    assert (len(trace.messages), problems) == (4, [])
