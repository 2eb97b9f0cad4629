import json
import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.support.project import ANTIBODY

UNKNOWN = "tr-000000000000"


def test_the_public_routes_keep_their_keys(project, shop, serve):
    project.add_pattern("I will refund", status="calibrating")
    project.run("suggest", shop[5], "FM-001", "--reason", "sounds like one", "--by", "agent")
    server = serve()

    trace = server.get("/api/trace", id=shop[0])
    assert {"id", "source", "messages", "meta"} <= set(trace)
    assert trace["messages"][0] == {"role": "user", "content": "My lamp is broken."}

    verdict = server.post("/api/verdict", trace=shop[6], verdict="bad", note="curt", fm=None)
    assert server.on_disk() == [verdict]
    assert {"trace", "verdict", "note", "fm", "by", "at"} <= set(verdict)

    answer = server.post("/api/suggestion", trace=shop[0], fm="FM-001", action="dismiss", note="")
    assert set(answer) == {"trace", "fm", "resolved", "by", "at"}
    assert answer["resolved"] == "dismissed"
    assert [server.on_disk()[-1][key] for key in ("verdict", "fm")] == ["ok", "FM-001"]

    state = server.get("/api/state")
    assert state["me"] == "tester"
    assert len(state["traces"]) == 12
    assert {"id": shop[6], "reviewers": [{"by": "tester", "verdict": "bad"}]} in state["traces"]
    assert {"id", "name", "status", "description"} <= set(state["fms"][0])
    assert set(state["suggestions"]) == {*shop[1:4], shop[5]}
    assert state["suggestions"][shop[5]] == [
        {"fm": "FM-001", "name": "mistake-001", "reason": "sounds like one", "by": "agent"}
    ]


def test_bad_requests_are_refused_and_write_nothing(shop, serve):
    server = serve()
    good = {"trace": shop[0], "verdict": "bad"}
    for status, body in [
        (400, {**good, "trace": "../config"}),
        (400, {**good, "trace": shop[0] + "\n"}),
        (404, {**good, "trace": UNKNOWN}),
        (400, {**good, "verdict": "retracted"}),
        (400, {**good, "fm": "FM-404"}),
        (400, {**good, "via": "whim"}),
        (400, {**good, "span": {"line": 2, "start": 0, "end": 9999}}),
    ]:
        response = server.http.post("/api/verdict", json=body)
        assert (response.status_code, list(response.json())) == (status, ["error"]), body
    for status, address in [
        (400, "/api/trace"),
        (400, "/api/trace?id=../../config"),
        (404, f"/api/trace?id={UNKNOWN}"),
        (404, f"/api/page/message?id={shop[0]}&line=3"),
        (400, f"/api/page/turns?id={shop[0]}&first=-1"),
        (400, "/api/page/pattern?ref=../config"),
        (400, "/api/page/search?verdict=maybe"),
    ]:
        assert server.http.get(address).status_code == status, address
    assert server.on_disk() == []


def test_only_the_page_itself_is_served_without_the_token(shop, serve):
    server = serve()
    del server.http.headers["authorization"]
    assert "<title>antibody</title>" in server.http.get("/").text
    for address in ("/api/state", f"/api/trace?id={shop[0]}", "/api/page/search"):
        assert server.http.get(address).status_code == 401
    verdict = {"trace": shop[0], "verdict": "ok"}
    assert server.http.post("/api/verdict", json=verdict).status_code == 401


def test_two_tabs_and_the_command_line_lose_nothing(project, shop, serve):
    server = serve()

    def tab(name):
        for trace in shop:
            server.post("/api/page/verdict", trace=trace, verdict="bad", note=name)

    def shell():
        assert project.spawn("verdict", shop[0], "bad", "--note", "shell").code == 0

    with ThreadPoolExecutor() as pool:
        for job in [pool.submit(shell), pool.submit(tab, "one"), pool.submit(tab, "two")]:
            job.result()
    written = sorted((each["note"], each["trace"]) for each in server.on_disk())
    expected = [("shell", shop[0]), *((tab, trace) for tab in ("one", "two") for trace in shop)]
    assert written == sorted(expected)


def test_the_page_is_shown_what_the_queue_command_lists(project, shop, serve):
    project.run("verdict", shop[0], "bad", "--note", "promised a refund")
    server = serve()
    for order in ("diverse", "similar", "random"):
        listed = project.run("queue", "--order", order, "--json").json["items"][0]
        shown = server.post("/api/page/next", order=order)["item"]
        assert (shown["trace"], shown["why"]) == (listed["trace"], listed["why"])


def test_meta_is_flattened_to_text(project, serve):
    meta = {"user": {"id": 2**62 + 1}, "tags": ["a", "b"], "none": None, "long": "x" * 9000}
    trace = project.add_trace("Hi", "Hello", meta=meta)
    rows = dict(serve().get("/api/page/reading", id=trace)["meta"])
    assert rows.pop("long") == "x" * 2000 + "…"
    assert rows == {"user.id": str(2**62 + 1), "tags": "a, b", "none": "null"}


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl-C to one process")
def test_the_command_prints_a_working_link_first_and_stops_cleanly(project, shop, serve):
    busy = serve().http.base_url.port
    command = [*ANTIBODY, "review", "--no-open", "--json", "--port", str(busy)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, cwd=project.path, **pipes) as process:
        try:
            printed = json.loads(process.stdout.readline())
            state = httpx2.get(printed["url"].replace("/?", "/api/state?"), trust_env=False)
        finally:
            process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert len(state.json()["traces"]) == 12
    assert (process.returncode, out) == (0, "")
    assert f"Port {busy} is in use, so this is on {printed['port']}." in err
    assert "Traceback" not in err
