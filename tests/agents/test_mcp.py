"""The server, through the SDK's own client."""

import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters

from antibody.mcp.server import MOST_CHARACTERS, build_server
from tests.support.corpus import add_cases, add_handbook
from tests.support.legal import add_lists
from tests.support.loops import run_async
from tests.support.project import chat


def through(server, work):
    async def run():
        async with Client(server) as client:
            return await work(client)

    return run_async(run())


def result_of(project, tool, **arguments):
    return through(build_server(project.root), lambda client: client.call_tool(tool, arguments))


def call(project, tool, **arguments):
    result = result_of(project, tool, **arguments)
    assert not result.is_error, result.content
    return result.structured_content


def test_it_serves_on_stdio(project):
    project.add_pattern("I will refund")
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "antibody", "mcp"], cwd=project.path, env=os.environ
    )

    async def work(client):
        return await client.list_tools(), await client.call_tool("gate", {"text": "I will refund"})

    listed, gated = through(command, work)

    assert gated.structured_content["decision"] == "BLOCK"
    writers = [each.name for each in listed.tools if not each.annotations.read_only_hint]
    assert writers == ["gate", "suggest"]
    assert not [each for each in listed.tools if "workspace" in each.input_schema["properties"]]


@pytest.mark.parametrize(
    ("draft", "decision"),
    [
        ({"text": "Let me check."}, "APPROVE"),
        ({"text": '{"reply": "I will refund"}'}, "BLOCK"),
        ({"messages": chat("Money?", "I will refund it.")}, "BLOCK"),
        ({"messages": chat("I will refund it."), "text": "Thanks."}, "APPROVE"),
        ({"messages": [{"what": "is this"}]}, "HOLD_FOR_REVIEW"),
        ({}, "HOLD_FOR_REVIEW"),
    ],
)
def test_gate(project, draft, decision):
    project.add_pattern("I will refund")

    assert call(project, "gate", **draft)["decision"] == decision


def test_a_huge_result_is_cut_and_says_so(project):
    project.add_pattern("I will refund")
    trace = project.add_trace("Hi", "Hello", meta={str(n): "x" * 900 for n in range(900)})

    gated = call(project, "gate", text="I will refund it. " * 5000)

    assert gated["decision"] == "BLOCK"
    assert gated["findings"]
    for result in (gated, call(project, "trace", trace=trace), call(project, "traces")):
        assert result["truncated"]
        assert len(json.dumps(result, ensure_ascii=False, separators=",:")) <= MOST_CHARACTERS


def test_every_character_of_a_long_conversation_can_be_paged_through(project):
    turns = ["Short.", "long " * 9000, *["A turn of some length. " * 20] * 60]
    trace, read, place = project.add_trace(*turns), [""] * len(turns), {}

    while place is not None:
        page = call(project, "trace", trace=trace, **place)
        assert "truncated" not in page
        for message in page["messages"]:
            read[message["line"] - 1] += message["content"]
        place = page["next"]

    assert read == turns


def test_patterns_and_the_traces_that_have_them(project):
    project.add_pattern("I will refund")
    project.write(".antibody/registry/FM-002-broken.md", "---\nid: [\n---\n")
    bad = project.add_trace("Money?", "I will refund it.", meta={"channel": "sms"})
    project.add_trace("Hello", "Hi", meta={"channel": "web"})

    listed = call(project, "patterns")

    assert [each["id"] for each in listed["patterns"]] == ["FM-001"]
    assert "FM-002-broken.md" in listed["problems"][0]
    assert call(project, "patterns", name="FM-001")["patterns"][0]["checker"]["type"] == "rule"
    assert call(project, "traces")["total"] == 2
    for selection in ({"pattern": "FM-001"}, {"where": ["channel=sms"]}, {"grep": "money"}):
        assert [each["trace"] for each in call(project, "traces", **selection)["items"]] == [bad]


def test_a_report_by_segment(project):
    project.add_pattern("refund")
    project.add_trace("Hi", "I will refund you.", meta={"channel": "sms"})
    project.add_trace("Hi", "Let me check.", meta={"channel": "web"})
    [row] = call(project, "report", by="channel")["patterns"]
    assert [(each["value"], each["hits"]) for each in row["segments"]] == [("sms", 1), ("web", 0)]


def test_a_suggestion_is_a_question_and_no_verdict(project):
    project.add_pattern("I will refund", status="calibrating")
    trace = project.add_trace("Money?", "It is on its way back.")

    made = call(project, "suggest", trace=trace, pattern="FM-001", reason="It implies one.")

    assert (made["suggestion"]["by"], made["will_be_asked"]) == ("agent", True)
    assert call(project, "trace", trace=trace)["verdicts"] == []
    assert project.run("queue", "--fm", "FM-001", "--json").json["items"][0]["trace"] == trace


def test_a_passage_that_was_found_can_be_verified(project):
    add_handbook(project)

    [passage] = call(project, "search", query="sale items", limit=1)["passages"]

    for quote, status in (("are not refundable", "verified"), ("are refundable", "rejected")):
        result = call(project, "verify", quote=f"Sale items {quote}", source=passage["id"])
        assert result["status"] == status


def test_several_citations_have_the_status_of_the_worst(project):
    add_lists(project)
    add_cases(project)
    cited = "Terry v. Ohio, 392 U.S. 1 (1968); Petersen v. Iran Air, 905 F. Supp. 2d 121 (2012)"

    result = call(project, "verify", citation=cited)

    assert result["status"] == "fabricated"
    assert [each["status"] for each in result["results"]] == ["found", "fabricated"]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("trace", {"trace": "tr-000000000000"}, "tr-000000000000"),
        ("search", {"query": "bees"}, "antibody sources add"),
        ("verify", {}, "Give a citation"),
        ("traces", {"limit": 5000}, "limit"),
        ("verdict", {}, "verdict"),
    ],
)
def test_a_failure_is_an_error_that_names_its_cause(project, tool, arguments, cause):
    result = result_of(project, tool, **arguments)

    assert result.is_error
    assert cause in result.content[0].text


def test_without_the_extra_it_says_how_to_install_it(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)

    result = project.run("mcp")

    assert (result.code, ".[mcp]" in result.err) == (2, True)
