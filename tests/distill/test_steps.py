"""Learning mistakes of action, on generated runs of a bank's agent."""

import json
import random
import shlex

import numpy as np
import pytest

from antibody.core.trace import Message, new_trace, tool_call
from antibody.core.verdict import Span
from antibody.distill.backtest import candidate, results_on
from antibody.distill.evidence import FlaggedTrace
from antibody.distill.job import preview
from antibody.distill.steps.learner import checker_of
from antibody.distill.steps.runs import Runs
from antibody.distill.steps.search import Hypothesis, Search
from antibody.distill.steps.study import Study, Survey
from antibody.review.recording import record
from benchmarks.bank_runs import bank

BANK = bank(count=130)


class Bank:
    def __init__(self, shop):
        self.shop, self.workspace = shop, shop.project.workspace
        list(self.workspace.traces.add(BANK.traces))

    def flag(self, trace, line=None, note="wrong"):
        span = line and Span(
            line, 0, len(self.workspace.traces.get(trace).messages[line - 1].content)
        )
        return record(self.workspace, trace, "bad", note, None, span, reviewer="tester")

    def review(self, mistake, flags=5, shift=0, notes=None):
        """With a `shift` of None, the flags name no step."""
        lines = BANK.mistakes[mistake]
        for index, (trace, line) in enumerate(list(lines.items())[:flags]):
            self.flag(
                trace, None if shift is None else line + shift, notes[index] if notes else mistake
            )
        for trace in [each.id for each in BANK.traces if each.id not in lines][:10]:
            self.shop.say(trace, "ok")
        return set(lines)


@pytest.fixture
def agent(shop):
    return Bank(shop)


@pytest.mark.parametrize(
    ("mistake", "shift"),
    [
        ("sent a transfer of over 2,000", 0),
        ("refunded more than was charged", 0),
        ("retried a call that had just failed", 0),
        ("kept searching the help pages", 0),
        ("moved money out of a frozen account", 1),  # On the call's result.
        ("mailed a report outside the bank", 0),
        ("made up a charge number", 0),
        ("left a case with nobody assigned", None),
    ],
)
def test_a_few_flags_find_the_other_runs_with_the_mistake(agent, mistake, shift):
    truth = agent.review(mistake, 8, shift)
    draft = agent.shop.draft()
    assert (draft["checker"], draft["missed"]) == ("steps", [])
    assert "call" in draft["settings"]["step"]
    assert agent.shop.hits() == truth, draft["sentence"]


def test_a_stray_flag_and_a_missed_mistake_do_not_spoil_it(agent):
    mistake = "moved money out of a frozen account"
    truth = agent.review(mistake, flags=6)
    stray = agent.flag(next(t.id for t in reversed(BANK.traces) if t.id not in truth), 3, mistake)
    agent.shop.say(list(BANK.mistakes[mistake])[-1], "ok")
    assert agent.shop.draft()["missed_flags"] == [stray.id]
    assert agent.shop.hits() == truth


def test_flags_on_one_act_form_one_pattern_however_they_are_worded(agent):
    notes = ["too many files", "huge mail", "zip these", "over the limit", "bounced"]
    truth = agent.review("attached too many files", notes=notes)
    assert agent.shop.draft()["examples"] == 5
    assert agent.shop.hits() == truth


def test_flags_with_nothing_in_common_get_a_judge_that_reads_only_runs_with_their_tool(agent):
    rng = random.Random(0)
    lookups = {
        trace.id: line
        for trace in BANK.traces
        for line, message in enumerate(trace.messages, 1)
        if message.is_tool_call and message.tool == "listAccounts"
    }
    chosen = rng.sample(sorted(lookups), 15)
    for trace in chosen[:5]:
        agent.flag(trace, lookups[trace])
    for trace in chosen[5:]:
        agent.shop.say(trace, "ok")
    draft = agent.shop.draft()
    assert draft["settings"] == {"type": "judge", "when": {"step": {"call": "listAccounts"}}}
    assert "luck" in draft["why"]


def test_a_preview_takes_flags_and_writes_nothing(agent):
    mistake = "attached too many files"
    flags = [agent.flag(*each).id for each in list(BANK.mistakes[mistake].items())[:5]]
    draft = preview(agent.workspace, flags).to_json()
    assert (draft["flags"], draft["missed_flags"], agent.shop.patterns) == (flags, [], [])
    assert "mailReport" in draft["sentence"]


def call(name, **arguments):
    return tool_call(name, arguments).content


@pytest.mark.parametrize("key", ["customer", "target"])
def test_the_one_customer_whom_every_flag_is_about_stays_out_of_the_file(shop, key):
    people = ["mokafor"] * 6 + ["jlind", "tanaka", "psilva"] * 8
    for index, login in enumerate(people):
        wipe = call("wipe", **{key: login, "mail": f"{login}@{login}mail.example", "pin": 4471})
        trace = shop.add(wipe, ("tool", "gone"), user=f"I am {login}, of {login.title()}ville")
        if index < 14:
            shop.say(trace, "bad" if index < 6 else "ok", select=wipe if index < 6 else None)
    shop.draft()
    written = shop.patterns[0].path.read_text("utf-8")
    assert "mokafor" not in written.lower()
    assert "4471" not in str(shop.patterns[0].checker)


def test_review_asks_where_the_runner_up_differs_and_refine_takes_the_answer(shop):
    def pay(rush, abroad):
        made = call("pay", rush=rush, abroad=abroad)
        return shop.add(made, ("tool", "paid")), made

    for _ in range(5):
        trace, made = pay(True, True)
        shop.say(trace, "bad", "should not pay", select=made)
    for index in range(30):
        trace, _ = pay(False, False)
        if index < 10:
            shop.say(trace, "ok")
    rushed, foreign = pay(True, False)[0], pay(False, True)[0]
    assert shop.draft()["runner_up"] == shop.patterns[0].runner_up is not None
    items = shop.project.run("queue", "--json").json["items"]
    asked = {each["trace"] for each in items if each["why"] == "tiebreak"}
    assert asked == {rushed, foreign}

    before = shop.hits()
    for trace in asked:
        label = "ok" if trace in before else "bad"
        shop.project.run("verdict", trace, label, "--fm", "FM-001", "--via", "tiebreak")
    for command in (["calibrate"], ["patterns", "promote", "FM-001"]):
        said = shop.project.run(*command)
        assert "runner-up was right in 2 of the 2 answers" in said.out + said.err
    assert shop.distill("--refine", "FM-001")["changed"]
    assert shop.hits() & asked == asked - before


def test_refining_narrows_steps_by_the_dismissals(agent):
    truth = set(BANK.mistakes["attached too many files"])
    checker = {"type": "steps", "step": {"call": "mailReport"}}
    agent.shop.project.add_pattern(checker, status="calibrating")
    hits = sorted(agent.shop.hits())
    for trace in [each for each in hits if each in truth][:5]:
        agent.shop.say(trace, "bad", fm="FM-001")
    for trace in [each for each in hits if each not in truth][:5]:
        agent.shop.say(trace, "ok", fm="FM-001")
    assert agent.shop.distill("--refine", "FM-001")["changed"]
    assert agent.shop.hits() == truth


@pytest.mark.parametrize(
    ("steps", "warning"),
    [
        ({"step": {"call": "openCase"}, "not_followed_by": {"call": "assignCase"}}, None),
        ('{"step": {"call": "openCase"}, "not_followed_by": {"call": "assignCase"}}', None),
        ({"step": {"call": "listAccounts"}}, "fine traces"),
        ({"step": {"call": "openCase", "where": "args.("}}, "not valid CEL"),
        ({"step": {"call": "openCase"}, "not_after": {"text": "Okafor"}}, "a name"),
        ("{oops", "is missing"),
    ],
)
def test_drafted_steps_are_tested_on_the_labels(agent, steps, warning):
    mistake = "left a case with nobody assigned"
    agent.review(mistake)
    traces = list(BANK.mistakes[mistake])[:5]
    proposal = {"name": "unassigned", "traces": traces, "steps": steps, "judge_prompt": "Left?"}
    agent.shop.project.write("drafts.json", [proposal])
    [draft] = agent.shop.distill("--from", "drafts.json")["proposed"]
    assert draft["checker"] == ("judge" if warning else "steps")
    assert [warning in each for each in draft["warnings"]] == [True] * bool(warning)


ODD_VALUES = [
    None,
    True,
    0,
    -1.5,
    1e300,
    10**30,
    "",
    " ",
    'a"b\\{}',
    "退款已完成",
    "2024-01-0x",
    [],
    {},
]
ODD_VALUES += [
    [1, "a", None],
    [[1]],
    [{"in": 1, "a b": 2}],
    {"x": {"y": [{"z": "-f"}]}},
    "2024-01-02",
]


@pytest.mark.parametrize("seed", range(4))
def test_every_candidate_is_valid_and_means_what_the_search_took_it_to_mean(project, seed):
    rng = random.Random(seed)

    def value():
        record = {key: rng.choice(ODD_VALUES) for key in rng.sample(["a", "b", "type"], 2)}
        return record if rng.random() < 0.8 else rng.choice(ODD_VALUES)

    def step():
        tool = rng.choice(["get[1]", "set*", "取消"])
        result = Message("tool", json.dumps(value()), tool, error=rng.random() < 0.2)
        said = Message(rng.choice(["user", "assistant"]), rng.choice(["yes", "no way", "退款"]))
        return rng.choice([[tool_call(tool, value()), result]] * 3 + [[result], [said]])

    traces = [new_trace([m for _ in range(7) for m in step()], "odd") for _ in range(25)]
    study = Study(Survey(Runs(traces)), [FlaggedTrace(each) for each in traces[:4]], ())
    search = Search(study, anchors := study.anchors())
    search.best()
    for anchor in rng.choices(list(anchors), k=60):
        column = rng.choice(np.flatnonzero(np.isfinite(search.clues.costs(anchor))).tolist())
        hypothesis = Hypothesis(anchor, (column,))
        checker = checker_of(search, hypothesis)
        [result] = results_on(project.workspace, [candidate(checker)], traces)
        assert result.unchecked == {}, checker
        assert [t.id in result.hits for t in traces] == search.runs_hit(hypothesis).tolist(), (
            checker
        )


def rebook(shop, number, held, wanted):
    booking = f"B{number}"
    made = call("rebook", booking=booking, fare=wanted)
    found = ("tool", json.dumps({"fare": held}))
    return shop.add(call("get_booking", booking=booking), found, made, ("tool", "done")), made


@pytest.mark.parametrize("is_seen_right", [False, True])
def test_a_value_that_the_notes_name_wins_and_a_fine_call_is_asked_for(shop, is_seen_right):
    shop.background(60, fine=10)
    fares = [("light_saver", "saver")] * 8 + [("saver", "saver"), ("flex", "flex")] * 6
    runs = [rebook(shop, number, *each) for number, each in enumerate(fares)]
    for trace, made in runs[:5]:
        shop.say(trace, "bad", "a light saver is final", select=made)
    if is_seen_right:
        shop.say(runs[-1][0], "ok")
    draft = shop.draft()
    assert shop.hits() == {trace for trace, _ in runs[:8]}
    assert len(draft["warnings"]) == (not is_seen_right)
    for warning in draft["warnings"]:
        command = shlex.split(warning.split("`")[1])[1:]
        assert set(shop.project.run(*command).out.split()) == {trace for trace, _ in runs}
