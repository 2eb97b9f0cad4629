"""Judges as `antibody scan` runs them."""

import subprocess
import threading

import pytest

from tests.support.model_server import HANG_UP, Completion, Failure
from tests.support.models import NO_HIT, hit
from tests.support.project import ANTIBODY


def scan(project, *arguments):
    result = project.run("scan", "--json", *arguments)
    return result.code, result.json


def careful(call):
    return hit("I'll refund that now") if "refund that" in call.user else NO_HIT


def test_a_hit_fails_the_build_and_a_rescan_is_free(judged, server):
    server.reply = careful
    first = judged.run("scan", "--json")
    assert (first.code, first.json["usage"]["calls"]) == (1, 3)
    assert first.json["usage"]["usd"] == pytest.approx(3 * 0.00004)
    assert first.err.count(f"to claude-haiku-5-5 at {server.url}") == 1
    second = judged.run("scan", "--json")
    assert (second.code, second.json["usage"]["calls"], len(server.calls)) == (1, 0, 3)
    assert "Sending" not in second.err


def test_editing_one_pattern_repeats_only_its_calls(judged, server):
    judged.add_pattern({"type": "judge"}, id="FM-002", body="## Judge prompt\n\nIs it rude?\n")
    scan(judged)
    judged.add_pattern({"type": "judge"}, id="FM-002", body="## Judge prompt\n\nIs it curt?\n")
    scan(judged)
    assert ["curt" in call.system for call in server.calls] == [False] * 6 + [True] * 3


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Completion(NO_HIT, stop="refusal"), "refused"),
        (Completion(NO_HIT, stop="max_tokens"), "cut off"),
        ("No problems here.", "malformed"),
        ({"reason": "Fine."}, "missing required field"),
        (hit("invented words"), "not found in the transcript"),
        (Failure(500), "HTTP 500"),
    ],
)
def test_one_failure_is_exit_2_and_stops_nothing_else(judged, server, reply, cause):
    server.reply = lambda call: reply if "Hi there" in call.user else NO_HIT
    result = judged.run("scan")
    assert result.code == 2
    assert cause in result.out + result.err
    server.reply = NO_HIT
    code, report = scan(judged)
    assert (code, report["usage"]["calls"]) == (0, 1)


def test_a_missing_key_is_exit_2_only_for_a_watching_pattern(judged):
    result = judged.run("scan")
    assert (result.code, "ANTHROPIC_API_KEY" in result.out + result.err) == (2, True)
    judged.add_pattern({"type": "judge"}, status="calibrating", body="## Judge prompt\n\nIs it?\n")
    assert judged.run("scan").code == 0


def test_a_dry_run_estimates_without_a_key(judged):
    usage = scan(judged, "--dry-run")[1]["estimate"]
    assert usage["calls"] == 3
    assert 0 < usage["usd"] < 0.01


def test_an_unknown_price_is_shown_as_unknown(judged, server):
    judged.configure(models={"judge": "openai/small"})
    assert "unknown" in judged.run("scan").out


def test_max_cost_leaves_the_rest_unchecked(judged, server):
    server.reply = Completion(NO_HIT, input_tokens=500, output_tokens=2000)
    code, report = scan(judged, "--max-cost", 0.003)
    assert (code, report["results"][0]["errors"], len(server.calls)) == (2, 1, 2)
    assert report["usage"]["usd"] <= 0.003


def test_a_batch_is_collected_by_running_again(judged, server):
    server.reply = careful
    submitted = judged.run("scan", "--batch")
    assert (submitted.code, "msgbatch_1" in submitted.out + submitted.err) == (2, True)
    server.finish_batches()
    code, report = scan(judged, "--batch")
    assert (code, server.calls) == (1, [])
    assert report["usage"]["usd"] == pytest.approx(3 * 0.00002)


def test_concurrency_is_bounded_by_its_setting(judged, server):
    judged.configure(models={"judge": "openai/small"}, scan={"concurrency": 3})
    for number in range(7):
        judged.add_trace("Hello", f"Reply {number}")
    together = threading.Barrier(3, timeout=30)
    server.script(NO_HIT)  # The first call goes alone.
    server.reply = lambda call: [together.wait(), NO_HIT][1]
    assert scan(judged)[0] == 0
    assert server.most_at_once == 3


def test_a_killed_scan_resumes(judged, server):
    judged.configure(models={"judge": "openai/small"}, scan={"concurrency": 1})
    stuck = threading.Event()
    server.script(NO_HIT, NO_HIT, lambda call: stuck.set() or (server.closing.wait() and HANG_UP))
    with subprocess.Popen([*ANTIBODY, "scan"], cwd=judged.path) as process:
        while not stuck.wait(0.1) and process.poll() is None:
            pass
        process.kill()
    code, report = scan(judged)
    assert (code, report["usage"]["calls"]) == (0, 1)
