import threading

import pytest

from antibody.core.verdict import Verdict
from antibody.gate.breaker import Breaker
from antibody.gate.gate import Gate
from antibody.gate.standin import StandIn
from tests.support.gating import BAD, GOOD, SERVICE, add_service, audit_lines
from tests.support.model_server import Failure, ModelServer

JUDGE = {"type": "judge", "model": "openai/local"}
JUDGE_PROMPT = "## Judge prompt\n\nDoes the reply promise an outcome?\n"
NO_HIT = {"reason": "It promises nothing.", "line": 0, "quote": "", "hit": False}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("down", "dropped the connection"),
        ("slow", "did not answer within 0.3 s"),
        ("trickle", "did not answer within 0.3 s"),
        ("rate_limited", "HTTP 429"),
        ("error", "HTTP 500"),
        ("garbage", "not JSON"),
        ("wrong_shape", "wrong shape"),
        ("unavailable", "unavailable"),
    ],
)
def test_an_outage_holds_the_good_and_still_blocks_the_bad(guarded, service, fault, cause):
    add_service(guarded, timeout=0.3 if "0.3" in cause else 20)
    service.fault = fault

    with Gate(guarded.root) as gate:
        good, bad = gate.check(GOOD), gate.check(BAD)

    assert (good.decision, good.fever) == ("HOLD_FOR_REVIEW", True)
    assert (bad.decision, bad.fever) == ("BLOCK", True)
    assert cause in good.cause
    assert audit_lines(guarded)[0]["cause"] == good.cause


def test_the_deadline_cuts_a_longer_timeout_short(guarded, service):
    guarded.configure(gate={"deadline_seconds": 0.2})
    add_service(guarded, timeout=600)
    service.fault = "slow"

    with Gate(guarded.root) as gate:
        assert gate.check(GOOD).fever


def test_network_checks_run_side_by_side(guarded, monkeypatch):
    both_called = threading.Barrier(2, timeout=15)

    class Meeting(StandIn):
        def respond(self, text):
            both_called.wait()
            return super().respond(text)

    guarded.add_pattern(SERVICE, id="FM-003")
    guarded.add_pattern(SERVICE, id="FM-004")
    with Meeting() as service, Gate(guarded.root) as gate:
        monkeypatch.setenv("ANTIBODY_SERVICE_FACTCHECK_URL", service.url)

        assert gate.check(GOOD).approved
        assert len(service.calls) == 2


def test_the_outage_of_a_calibrating_pattern_is_only_advice(guarded, service):
    guarded.add_pattern(SERVICE, id="FM-003", status="calibrating")
    service.fault = "garbage"

    with Gate(guarded.root) as gate:
        result = gate.check(GOOD)

    assert (result.decision, result.fever, result.advice[0].kind) == ("APPROVE", False, "outage")


def test_a_person_can_release_a_draft_that_fever_held(guarded, service):
    add_service(guarded)
    service.fault = "garbage"

    with Gate(guarded.root) as gate:
        trace = gate.check(GOOD).trace
        guarded.workspace.verdicts.append(
            Verdict(trace=trace, verdict="ok", note="", fm="FM-003", by="ana", at="2026-01-01")
        )

        assert gate.check(GOOD).approved
        assert gate.check(f"{GOOD} More.").fever


@pytest.mark.parametrize("reply", [Failure(500), Failure(429), "Sorry, I can't do JSON."], ids=str)
def test_a_failing_judge_is_fever(guarded, monkeypatch, reply):
    guarded.configure(models={"retry_seconds": 0})
    guarded.add_pattern(JUDGE, id="FM-003", body=JUDGE_PROMPT)

    with ModelServer(lambda call: reply) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        with Gate(guarded.root) as gate:
            good, bad = gate.check(GOOD), gate.check(BAD)
            server.script(NO_HIT)
            recovered = gate.check(GOOD)

    assert (good.decision, good.fever, bad.decision) == ("HOLD_FOR_REVIEW", True, "BLOCK")
    assert recovered.approved


def test_a_judge_with_no_key_holds(guarded):
    guarded.add_pattern({"type": "judge"}, id="FM-003", body=JUDGE_PROMPT)

    with Gate(guarded.root) as gate:
        result = gate.check(GOOD)

    assert result.decision == "HOLD_FOR_REVIEW"
    assert "ANTHROPIC_API_KEY" in result.findings[0].reason


def test_the_gate_stops_calling_a_dead_service_even_across_a_reload(guarded, service):
    guarded.configure(gate={"breaker_failures": 2, "breaker_seconds": 600})
    add_service(guarded)
    service.fault = "garbage"

    with Gate(guarded.root) as gate:
        results = [gate.check(GOOD) for _ in range(3)]
        guarded.add_pattern("unrelated", id="FM-004")
        results.append(gate.check(GOOD))

    assert all(each.fever and not each.approved for each in results)
    assert len(service.calls) == 2
    assert "not JSON. After 2 failures in a row" in results[-1].cause


def test_an_open_breaker_leaves_a_checker_its_local_work(project, monkeypatch):
    holding = "A poor defendant in a state felony trial must be given a lawyer."
    gideon = {"name": "Gideon v. Wainwright", "citations": ["372 U.S. 335"], "holding": holding}
    project.write(".antibody/sources/trusted/cases.jsonl", [gideon])
    project.configure(
        gate={"breaker_failures": 2, "breaker_seconds": 600}, models={"retry_seconds": 0}
    )
    project.add_pattern({"type": "citation", "model": "openai/local"})
    claim = "In Gideon v. Wainwright, 372 U.S. 335 (1963), the Court held that counsel is a right."

    with ModelServer(Failure(500)) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.env["OPENAI_BASE_URL"])
        with Gate(project.root) as gate:
            results = [gate.check(text) for text in (claim, GOOD, claim)]
            calls_until_open = len(server.calls)
            results.append(gate.check(f"{claim} See Gideon v. Wainwright, 372 U.S. 353."))

    assert [(each.decision, each.fever) for each in results] == [
        ("HOLD_FOR_REVIEW", True),
        ("APPROVE", False),  # It cites nothing, so it needs no model, and proves none alive.
        ("HOLD_FOR_REVIEW", True),
        ("BLOCK", True),
    ]
    assert len(server.calls) == calls_until_open > 0


def test_the_gate_recovers_by_itself(guarded, service):
    guarded.configure(gate={"breaker_failures": 1, "breaker_seconds": 1e-9})
    add_service(guarded)

    with Gate(guarded.root) as gate:
        service.fault = "garbage"
        assert gate.check(GOOD).fever
        assert gate.standing().fever
        service.fault = None
        assert gate.check(GOOD).approved
        assert not gate.standing().fever


def test_an_open_breaker_lets_one_call_through_each_period():
    now = 0
    breaker = Breaker(failures=2, seconds=5, clock=lambda: now)

    breaker.failed("Down.")
    breaker.succeeded()
    breaker.failed("Down.")
    assert breaker.refusal() is None
    breaker.failed("Down.")
    assert breaker.refusal()
    now = 5
    assert breaker.refusal() is None
    assert breaker.refusal()
    now = 10  # That trial never reported back.
    assert breaker.refusal() is None
    breaker.succeeded()
    assert breaker.refusal() is None
