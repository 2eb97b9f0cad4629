import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from antibody.core.errors import AntibodyError
from antibody.core.verdict import Verdict
from antibody.gate.decision import Decision
from antibody.gate.gate import Gate
from tests.support.gating import BAD, DOUBTFUL, GOOD, add_service, audit_lines
from tests.support.loops import run_async
from tests.support.project import chat


@pytest.fixture
def gate(guarded):
    with Gate(guarded.root) as opened:
        yield opened


def rule_on(project, trace, verdict, pattern, by="ana"):
    at = "2026-01-01T00:00:00Z"
    record = Verdict(trace=trace, verdict=verdict, note="", fm=pattern, by=by, at=at)
    project.workspace.verdicts.append(record)


def test_the_decision_is_the_worst_finding(gate):
    text = f"🙂 {DOUBTFUL} {BAD} I guarantee it."

    result = gate.check(text)

    assert result.decision == "BLOCK"
    assert [(each.pattern, each.decision) for each in result.findings] == [
        ("FM-001", "BLOCK"),
        ("FM-001", "BLOCK"),
        ("FM-002", "HOLD_FOR_REVIEW"),
    ]
    assert all(text[each.start : each.end] == each.quote for each in result.findings)
    assert result.findings[0].reason == "A mistake."
    assert result.findings[0].evidence == {"regex": "guarantee"}


def test_a_result_is_true_only_when_approved(gate):
    assert [bool(gate.check(text)) for text in (GOOD, DOUBTFUL, BAD)] == [True, False, False]


def test_decisions_are_ordered_by_severity():
    assert Decision.APPROVE < Decision.HOLD_FOR_REVIEW < Decision.BLOCK
    assert max(Decision) is Decision.BLOCK


def test_a_calibrating_pattern_only_advises(guarded, gate):
    guarded.add_pattern("notice", id="FM-003", status="calibrating")
    guarded.add_pattern("served", id="FM-004", status="proposed")

    result = gate.check(GOOD)

    assert (result.decision, result.findings) == ("APPROVE", ())
    assert [each.pattern for each in result.advice] == ["FM-003"]


def test_only_the_reply_after_the_last_user_message_is_checked(gate):
    assert gate.check(chat("Will we win?", BAD, "Can you guarantee that?", GOOD)).approved
    assert (
        gate.check(chat("Well?", BAD, ("tool", "done"), ("assistant", GOOD))).findings[0].line == 2
    )
    assert gate.check(chat("Well?", GOOD, ("tool", BAD), ("assistant", GOOD))).approved


def test_text_beside_messages_is_the_reply_to_them(guarded, gate):
    assert gate.check({"messages": chat("Well?", GOOD), "text": BAD}).decision == "BLOCK"
    assert gate.check({"messages": chat("Well?", GOOD), "text": GOOD}).approved
    assert audit_lines(guarded)[-1]["input"] == chat("Well?", GOOD)


@pytest.mark.parametrize(
    "nothing",
    [
        "",
        " \n\u200b\ufeff",
        None,
        b"bytes",
        [],
        {},
        {"text": None},
        {"text": [BAD], "messages": chat("Well?", GOOD)},
        {"unrelated": 1},
        [BAD],
        chat("Hello?"),
        chat("Hello?", GOOD, "And?"),
        chat("Hello?", ""),
        [{"role": "wizard", "content": GOOD}],
    ],
    ids=repr,
)
def test_input_with_no_reply_is_held_and_logged(guarded, gate, nothing):
    result = gate.check(nothing)

    assert (result.decision, result.findings[0].kind) == ("HOLD_FOR_REVIEW", "input")
    assert [line["decision"] for line in audit_lines(guarded)] == ["HOLD_FOR_REVIEW"]
    assert guarded.workspace.traces.ids() == []


def test_a_lone_surrogate_is_checked_and_logged(guarded, gate):
    assert gate.check(f"\ud83d {BAD}").decision == "BLOCK"
    assert audit_lines(guarded)[0]["input"][0]["content"] == f"\ufffd {BAD}"


def test_a_draft_past_the_size_limit_is_held(guarded, gate):
    guarded.configure(limits={"conversation_mb": 0.001})

    assert "limits.conversation_mb" in gate.check(GOOD * 100).findings[0].reason


def test_nothing_is_approved_without_a_watching_pattern(project):
    project.add_pattern("guarantee", status="calibrating")

    with Gate(project.path) as gate:
        result = gate.check(GOOD)

    assert result.decision == "HOLD_FOR_REVIEW"
    assert "No pattern is watching" in result.findings[0].reason


@pytest.mark.parametrize("role", ["user", "system", "tool"])
def test_nothing_is_approved_by_patterns_that_never_read_a_reply(project, role):
    project.add_pattern({"type": "rule", "role": role, "pattern": "guarantee"})

    with Gate(project.path) as gate:
        result = gate.check("I guarantee it.")

    assert result.decision == "HOLD_FOR_REVIEW"
    assert "role: assistant" in result.findings[0].fix


def test_a_rule_that_times_out_holds(guarded, gate):
    guarded.configure(limits={"rule_seconds": 0.01})
    guarded.add_pattern("(a|aa)+$", id="FM-003")

    result = gate.check("a" * 80 + "!")

    assert (result.decision, result.fever) == ("HOLD_FOR_REVIEW", False)
    assert result.findings[0].kind == "unchecked"


def test_a_missing_workspace_is_an_error(tmp_path):
    with pytest.raises(AntibodyError, match="no workspace"):
        Gate(tmp_path / "absent")


def test_edits_take_effect_on_the_next_check(guarded, gate):
    assert gate.check(GOOD).approved
    path = guarded.add_pattern("notice", id="FM-003")
    assert gate.check(GOOD).decision == "BLOCK"
    (path.parent / "team").mkdir()
    path = path.rename(path.parent / "team" / path.name)
    assert gate.check(GOOD).decision == "BLOCK"
    path.write_bytes(path.read_bytes().replace(b"watching", b"retired"))
    assert gate.check(GOOD).approved


@pytest.mark.parametrize(
    ("name", "content"),
    [("registry/FM-009-broken.md", "---\nid: [\n---\n"), ("config.json", '{"gate": ')],
)
def test_a_broken_file_holds_until_it_is_mended(guarded, gate, name, content):
    path = guarded.write(f".antibody/{name}", content)

    held = gate.check(GOOD)

    assert (held.decision, held.findings[0].kind) == ("HOLD_FOR_REVIEW", "workspace")
    assert path.name in held.findings[0].reason
    assert gate.check(BAD).decision == "BLOCK"
    path.unlink()
    assert gate.check(GOOD).approved


def test_the_audit_line_holds_what_was_decided_and_why(guarded, gate, service):
    add_service(guarded)

    result = gate.check(BAD, source="ticket 7")

    [line] = audit_lines(guarded)
    assert (line["id"],) == result.audit
    assert (line["decision"], line["source"]) == ("BLOCK", "ticket 7")
    assert line["input"] == [{"role": "assistant", "content": BAD}]
    assert line["findings"] == result.to_json()["findings"]
    patterns = guarded.workspace.registry.load().all
    assert [each["version"] for each in line["checks"]] == [each.checker_hash for each in patterns]
    assert line["checks"][2]["details"]["reply"] == {
        "score": 86,
        "accuracy": "scored",
        "claims": [],
    }
    assert (guarded.root / "audit" / ".gitignore").exists()


def test_nothing_is_approved_while_the_audit_log_cannot_be_written(guarded, gate):
    obstacle = guarded.write(".antibody/audit", "a file, where a folder should be")

    held = gate.check(GOOD)

    assert (held.decision, held.findings[0].kind, held.audit) == ("HOLD_FOR_REVIEW", "audit", ())
    assert gate.check(BAD).decision == "BLOCK"
    obstacle.unlink()
    assert gate.check(GOOD).approved


def test_a_draft_that_cannot_be_kept_is_still_decided(guarded, gate):
    guarded.write(".antibody/traces", "a file, where a folder should be")

    result = gate.check(BAD)

    assert result.decision == "BLOCK"
    assert "could not be kept for review" in result.notes[0]
    assert len(audit_lines(guarded)) == 1


def test_only_held_and_blocked_drafts_are_kept(guarded, gate):
    gate.check(GOOD)
    held = gate.check(DOUBTFUL)

    [draft] = guarded.workspace.traces.current()
    assert (draft.id, draft.draft) == (held.trace, True)
    assert draft.meta["gate"]["findings"][0]["quote"] == "slam dunk"


def test_a_dismissal_releases_that_pattern_on_those_words_alone(guarded, gate):
    text = f"{BAD} {DOUBTFUL}"
    trace = gate.check(text).trace

    rule_on(guarded, trace, "ok", None)
    assert gate.check(text).decision == "BLOCK"
    rule_on(guarded, trace, "ok", "FM-001")
    assert gate.check(text).decision == "HOLD_FOR_REVIEW"
    rule_on(guarded, trace, "ok", "FM-002")
    released = gate.check(text)
    assert (released.decision, len(released.dismissed)) == ("APPROVE", 2)
    assert gate.check(f"{text} Really.").decision == "BLOCK"
    rule_on(guarded, trace, "bad", "FM-001", by="ben")
    assert gate.check(text).decision == "BLOCK"


def test_deleting_the_cache_under_a_live_gate_loses_nothing(guarded, gate):
    gate.check(BAD)
    shutil.rmtree(guarded.root / "cache", ignore_errors=True)

    assert gate.check(DOUBTFUL).notes == ()
    assert len(guarded.workspace.traces.ids()) == 2


def test_threads_share_a_gate_while_its_patterns_are_reloaded(guarded, gate, service):
    path = add_service(guarded)

    def check(number):
        if number % 5 == 0:
            path.touch()
        return gate.check(f"{number}. {BAD if number % 2 else GOOD}")

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(check, range(40)))

    assert [each.decision for each in results] == ["APPROVE", "BLOCK"] * 20
    assert not any(each.fever for each in results)
    assert sorted(line["id"] for line in audit_lines(guarded)) == sorted(
        each.audit[0] for each in results
    )


def test_the_async_twin(gate):
    async def both():
        return await asyncio.gather(gate.acheck(GOOD), gate.acheck(chat("Well?", BAD)))

    results = run_async(both())

    assert [each.decision for each in results] == ["APPROVE", "BLOCK"]
