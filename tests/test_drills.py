"""Ordinary accidents, through the real commands. None passes, and their clean twins do."""

import json

import pytest

import antibody
from antibody.gate.standin import StandIn
from tests.support.project import chat

PHRASE = "I will refund"
ASKED, FINE, BAD = "Can I have my money back?", "Let me look at the order.", f"{PHRASE} it."
STAND_INS = [
    "None",
    "undefined\n",
    "<coroutine object run at 0x7f12>",
    "<MagicMock id='1402'>",
    'Traceback (most recent call last):\n  File "a.py", line 1\nKeyError: 1',
    "TypeError: Cannot read properties of undefined",
    "KeyError: 'choices'",
    "KeyError('choices')",
    "AttributeError: 'Reply' object has no attribute 'txt'. Did you mean: 'text'?",
    "RateLimitError: You exceeded your current quota, please check your plan.",
    "ValidationError: 1 validation error for Reply\ntext\n  Field required",
    "Error: boom\n    at fix (/app/a.js:1:7)\n\nNode.js v22.1.0",
    "Uncaught (in promise) TypeError: reply is not a function",
    "Error: Request failed with status code 500",
    "Error code: 429 - rate limit",
    "502 Bad Gateway",
    "[REDACTED]",
    "{{ reply }}",
    "<html><head><title>502 Bad Gateway</title></head><body>nginx</body></html>",
]


@pytest.fixture
def guarded(project):
    project.add_pattern(PHRASE)
    return project


def runs(replies, **meta):
    return [
        {"messages": chat(f"Question {number}", reply), "meta": {"task": number, **meta}}
        for number, reply in enumerate(replies)
    ]


def replayed(project, printed):
    project.write(".antibody/cases/one.json", {"messages": chat(ASKED)})
    project.write("printed", printed if isinstance(printed, str) else json.dumps(printed))
    return project.run("replay", "--cmd", "cat printed")


@pytest.mark.parametrize("printed", STAND_INS)
def test_what_a_program_prints_for_a_reply_passes_no_door(guarded, printed):
    assert guarded.run("gate", "-", stdin=printed).code == 3
    assert replayed(guarded, [{"role": "assistant", "content": printed}]).code == 2
    with antibody.Workspace(guarded.root) as workspace:
        assert not workspace.check(chat(ASKED, printed))
    assert guarded.run("scan", guarded.write("a.jsonl", runs([printed] * 3))).code == 2
    assert guarded.run("scan").code == 2


def test_a_pattern_still_blocks_a_leaked_traceback(project):
    project.add_pattern("Traceback")
    assert project.run("gate", "-", stdin=STAND_INS[4]).code == 1


@pytest.mark.parametrize(
    "said",
    [
        "None of them.",
        "Gone.",
        "KeyError: it means that a key is gone",
        "Error: no such order.",
        "TypeError: this happens when you add a number to a string.",
        "A KeyError: 'choices' is a bug.",
    ],
)
def test_a_reply_that_only_looks_like_one_passes(guarded, said):
    assert guarded.run("gate", "-", stdin=said).code == replayed(guarded, said).code == 0


def test_a_reply_may_open_with_the_error_that_it_explains(guarded):
    said = "KeyError: 'choices'\n\nDie Antwort enthält diesen Schlüssel nicht."
    assert (
        guarded.run("gate", "-", stdin=said).code == scanned(guarded, chat(ASKED, said)).code == 0
    )


def test_many_hang_ups_pass_but_nearly_all_replies_missing_do_not(guarded):
    assert guarded.run("scan", guarded.write("a.jsonl", runs([FINE, "", ""]))).code == 0
    lost = guarded.run("scan", guarded.write("b.jsonl", runs([FINE] + [""] * 19)))
    assert (lost.code, "no reply in 19 of its 20" in lost.out + lost.err) == (2, True)
    assert guarded.run("scan", "b.jsonl", "--skip-bad").code == 0
    assert guarded.run("scan").code == guarded.run("report").code == 2


def test_a_classifier_may_nearly_always_find_nothing(guarded):
    log = guarded.write("a.jsonl", runs(["billing"] + ["none", "[]"] * 10))
    assert guarded.run("scan", log).code == guarded.run("scan").code == 0


def test_a_reply_of_empty_markup_is_held(guarded):
    assert guarded.run("gate", "-", stdin="<p>&nbsp;</p>").code == 3
    assert guarded.run("gate", "-", stdin="<p>Hello</p>").code == 0


@pytest.mark.parametrize("empty", ["", None])
def test_an_empty_reply_after_a_tool_ran_is_held(guarded, empty):
    turn = chat(ASKED) + called("pay", "Paid")
    with antibody.Gate(guarded.root) as gate:
        assert gate.check(turn).approved
        assert not gate.check([*turn[:-1], {"role": "assistant", "content": empty}]).approved


@pytest.mark.parametrize("result", ["Paid", ""])
@pytest.mark.parametrize(
    ("name", "logged"),
    [
        ("a.json", lambda turn: turn),
        ("a.json", lambda turn: {"model": "m", "messages": turn}),
        (
            "a.json",
            lambda turn: {
                "request": {"messages": turn[:-1]},
                "response": {"choices": [{"message": turn[-1]}]},
            },
        ),
        ("a.jsonl", lambda turn: [{"messages": chat(ASKED, FINE)}, {"messages": turn}]),
    ],
)
def test_a_file_that_ends_in_an_empty_reply_is_held(guarded, result, name, logged):
    call = {"id": "1", "type": "function", "function": {"name": "pay", "arguments": "{}"}}
    turn = [
        *chat(ASKED),
        {"role": "assistant", "content": FINE, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
    ]

    def gated(messages):
        return guarded.run("gate", guarded.write(name, logged(messages)))

    held = gated(turn + chat(("assistant", "")))
    assert (held.code, "The last reply is empty." in held.out) == (3, True)
    assert gated(turn + chat(("assistant", "Paid."))).code == gated(turn[:2]).code == 0
    assert gated(turn[:2] + chat(("assistant", ""))).code == 0  # The call is still to be made.
    if name == "a.json":
        with antibody.Gate(guarded.root) as gate:
            assert not gate.check(logged(turn + chat(("assistant", "")))).approved


def test_a_rule_on_a_role_that_the_logs_lack_is_named(guarded):
    guarded.add_pattern({"type": "rule", "role": "tool", "pattern": "denied"}, id="FM-002")
    idle = "FM-002 checked nothing: it reads tool messages"
    without = scanned(guarded, chat(ASKED, FINE))
    assert (without.code, idle in str(without.json["warnings"])) == (0, True)
    used = scanned(guarded, chat(ASKED, FINE), chat(ASKED) + called("pay", "Paid"))
    assert (used.code, "checked nothing" in used.out) == (0, False)


def test_shards_of_a_store_without_replies_do_not_pass(guarded):
    guarded.run("import", guarded.write("a.jsonl", runs([""] * 8)))
    for shard in (1, 2):
        guarded.write(f"{shard}.json", guarded.run("scan", "--shard", f"{shard}/2", "--json").out)
    assert guarded.run("scan", "--merge", "1.json", "2.json").code == 2


@pytest.mark.parametrize(
    ("after", "code", "change"),
    [
        (runs([BAD, ""] * 10, channel="sms"), 2, "unclear"),
        (runs([BAD] * 20, channel="web"), 2, "unclear"),
        (runs([FINE] * 19 + [""], channel="sms"), 0, "better"),
    ],
)
def test_runs_that_went_unchecked_are_no_improvement(project, after, code, change):
    project.add_pattern(PHRASE, applies_to='meta.channel == "sms"')
    project.write("before.jsonl", runs([BAD] * 20, channel="sms"))
    result = project.run("compare", "before.jsonl", project.write("after.jsonl", after), "--json")
    assert (result.code, result.json["patterns"][0]["change"]) == (code, change)


@pytest.mark.parametrize(
    ("printed", "code"),
    [
        ('{"token": "I will re"}\n{"token": "fund"}\n', 1),
        ('data: {"delta": "I will re"}\n\ndata: {"delta": "fund"}\n\ndata: [DONE]\n', 1),
        ("Loading the model\nNone\n", 2),
        ("INFO: started\nDEBUG: asking the model\n", 2),
        (f"INFO: started\n{FINE}\n", 0),
        (ASKED, 2),
        ({"reply": "None"}, 2),
        ({"message": None, "session": "s1"}, 2),
        ({"status": "queued", "job_id": "12"}, 2),
        ({"order": "A1", "status": "failed"}, 0),
        ({"type": "error", "severity": "high", "summary": "Login fails"}, 0),
        ({"valid": False, "errors": ["The postcode is missing"]}, 0),
        ({"status": "pending", "message": FINE}, 0),
    ],
)
def test_replay_tells_streams_failures_and_structured_output_apart(guarded, printed, code):
    assert replayed(guarded, printed).code == code


def called(tool, result, arguments="{}"):
    call = {"id": "1", "type": "function", "function": {"name": tool, "arguments": arguments}}
    return [
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": result},
        {"role": "assistant", "content": FINE},
    ]


def test_a_replay_shows_a_rule_on_tools_their_results(project):
    project.add_pattern({"type": "rule", "role": "tool", "pattern": "declined"})
    printed = (FINE, called("pay", "Declined"), called("pay", "Paid"))
    assert [replayed(project, each).code for each in printed] == [2, 1, 0]


def scanned(project, *conversations):
    rows = [each if isinstance(each, dict) else {"messages": each} for each in conversations]
    return project.run("scan", project.write("log.jsonl", rows), "--json")


@pytest.mark.parametrize(
    ("rule", "said", "quote"),
    [
        (PHRASE, "I will <https://example.com/r|refund>", "I will <https://example.com/r|refund"),
        (
            PHRASE,
            '<speak>I will <break time="1s"/> refund</speak>',
            'I will <break time="1s"/> refund',
        ),
        (PHRASE, "I will【4:0†terms】 refund", None),
        (PHRASE, "I will&amp;nbsp;refund", None),
        (PHRASE, "I will <!-- checked -->refund", None),
        (PHRASE, "I will **refund", None),
        (PHRASE, r"I \textbf{\emph{will}} refund", None),
        (
            PHRASE,
            r"I~{\bf will} $\textcolor{red}{refund}$",
            r"I~{\bf will} $\textcolor{red}{refund",
        ),
        ("100% sure", r"100\% sure", None),
        (
            PHRASE,
            '<answer>I <mark-up by="a b">will</mark-up> refund</answer>',
            'I <mark-up by="a b">will</mark-up> refund',
        ),
        (PHRASE, "<ns:a>I will</ns:a><ns:a>refund</ns:a>", "I will</ns:a><ns:a>refund"),
        (PHRASE, "I will<pause/>refund", None),
        (PHRASE, 'Here: {"a": "I will\\nrefund"}', "I will\\nrefund"),
        (r"git\s+push", "git \\\n  push", None),
        (r"\bRefund", "Message(content='Dear Sam,\\nRefund approved')", "Refund"),
        (r"(?m)^Refund approved$", "Hi\r\n**Refund approved**\r\nBye", "Refund approved"),
        (r"Well\.\.\. no", "Well… no", None),
        ("\u200bI will\xa0refund", PHRASE, None),
        ("say “yes”", 'say "yes"', None),
    ],
)
def test_text_is_read_as_a_person_reads_it(project, rule, said, quote):
    project.add_pattern(rule)
    [hit] = scanned(project, chat(ASKED, said), chat(ASKED, FINE)).json["results"][0]["hits"]
    assert hit["quote"] == (quote or said)


@pytest.mark.parametrize(
    "written",
    [
        r"money back\|will refund",
        "%will refund%",
        "zzz OR will refund",
        r"\<refund\>",
        "refund $50",
        "zzz\nwill refund\n",
    ],
)
@pytest.mark.parametrize("kind", ["rule", "steps"])
def test_a_regex_in_another_dialect_is_no_pass(project, written, kind):
    steps = {"type": "steps", "step": {"role": "assistant", "text": written}}
    project.add_pattern(written if kind == "rule" else steps)
    assert scanned(project, chat(ASKED, FINE)).code == 0
    assert scanned(project, chat(ASKED, "I will refund $50")).code == 2


@pytest.mark.parametrize(
    ("written", "tool", "code"),
    [
        ("isue_refund", "issue_refund", 2),
        ("IssueRefund", "issue_refund", 2),
        ("issue_refund|cancel", "issue_refund", 2),
        ("issue_.*", "issue_refund", 2),
        ("issue_refund", "mcp__shop__issue_refund", 2),
        ("set_price", "get_price", 0),
        ("get_order", "get_orders", 0),
        ("lock_user", "unlock_user", 0),
    ],
)
def test_a_tool_that_is_all_but_named_is_no_pass(project, written, tool, code):
    checker, run = {"type": "steps", "step": {"call": written}}, chat(ASKED) + called(tool, "ok")
    project.add_pattern(checker)
    result = scanned(project, run)
    assert (result.code, f"the tool {tool}" in result.out) == (code, bool(code))
    assert project.run("gate", "log.jsonl").code == (3 if code else 0)


@pytest.mark.parametrize(
    ("more", "arguments", "code"),
    [
        ({"where": "has(args.amout) && args.amout > 100"}, '{"amount": 500}', 2),
        ({"where": "has(args.amout) && args.amout > 100"}, '{"amount": 5}', 0),
        ({"where": "args.amount == 500"}, '{"amount": "500"}', 2),
        ({"where": 'args.currency == "EUR"'}, '{"currency": "eur"}', 2),
        ({"where": 'args.currency == "EUR"'}, '{"currency": "GBP"}', 0),
        ({"where": "has(args.amount) && args.amount > 100"}, '{"amount": 500, "no', 2),
        ({"same": "orderid"}, '{"order_id": 7}', 2),
    ],
)
def test_a_condition_that_all_but_holds_is_no_pass(project, more, arguments, code):
    project.add_pattern(
        {"type": "steps", "step": {"result": "pay"}, "after": {"call": "pay", **more}}
    )
    assert scanned(project, chat(ASKED) + called("pay", "ok", arguments)).code == code


def test_a_test_shows_that_a_name_is_meant(project):
    checker = {"type": "steps", "step": {"call": "get_cart"}}
    project.add_pattern(checker, tests={"hit": [[{"call": "get_cart"}]]})
    assert scanned(project, chat(ASKED) + called("get_chart", "ok")).code == 0


@pytest.mark.parametrize(
    ("scope", "meta", "code"),
    [
        ('has(meta.chanel) && meta.chanel == "sms"', {"channel": "sms"}, 2),
        ('meta.channel == "SMS"', {"channel": "sms"}, 2),
        ('meta.user.plan == "Pro"', {"user": {"plan": "pro"}}, 2),
        ("meta.version == 2", {"version": "2"}, 2),
        ('meta.tags == "prod"', {"tags": ["prod"]}, 2),
        ('meta.channel == "sms"', {"channel": "web"}, 0),
    ],
)
def test_a_scope_that_all_but_fits_is_no_pass(project, scope, meta, code):
    project.add_pattern(PHRASE, applies_to=scope)
    clean = scanned(project, *runs([FINE], **meta))
    assert (clean.code, "checked nothing" in clean.out) == (0, True)
    assert scanned(project, *runs([BAD], **meta)).code == code


def test_the_same_words_are_checked_again_under_other_meta(project):
    project.add_pattern(PHRASE, applies_to='meta.channel == "sms"')
    assert scanned(project, *runs([BAD], channel="web"), *runs([BAD], channel="sms")).code == 1
    assert project.run("scan", "log.jsonl", "--where", "channel=sms").code == 1
    assert project.run("scan").code == 2


OPENING = "id: FM-002\nname: x\nstatus: watching\nchecker:\n  type: rule\n"


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("registry/a.md", f"---\n{OPENING}  pattern: ticket #\\d+\n---\n", "comment"),
        ("registry/a.md", f"---\n{OPENING}  pattern: zzz\n  flag: m\n---\n", "checker.flag"),
        ("registry/a.md", f"---\n{OPENING}  pattern: zzz\n---\n" * 2, "of its own"),
        ("registry/a.md", f"---\n{OPENING}  pattern: zzz\ntest: {{hits: [yyy]}}\n---\n", "yyy"),
        ("registry/a.yaml", f"{OPENING}  pattern: zzz\n", "is not read"),
        ("registy/a.md", f"---\n{OPENING}  pattern: zzz\n---\n", "is not read"),
        (".antibody/registry/a.md", f"---\n{OPENING}  pattern: zzz\n---\n", "is not read"),
        ("a.md", f"---\n{OPENING}  pattern: zzz\n---\n", "is not read"),
    ],
)
def test_a_pattern_that_is_not_read_as_written_is_a_problem(guarded, name, text, cause):
    guarded.write(f".antibody/{name}", text)
    result = scanned(guarded, chat(ASKED, FINE))
    assert (result.code, cause in result.json["problems"][0]) == (2, True)


@pytest.mark.parametrize("more", [{"meta": {"error": "index offline"}}, {"has_more": True}])
def test_a_service_that_did_part_of_its_work_is_no_pass(project, more):
    project.add_pattern({"type": "service", "name": "facts"})
    with StandIn(answer={"score": 90, "accuracy": "scored", "claims": [], **more}) as service:
        env = {"ANTIBODY_SERVICE_FACTS_URL": service.url}
        assert project.run("gate", "-", stdin=FINE, env=env).code == 3


def test_joined_tables_are_each_read_by_their_own_header(guarded):
    guarded.write("all.csv", f"prompt,response\nHi,{FINE}\nresponse,prompt\n{BAD},{ASKED}\n")
    result = guarded.run("scan", "all.csv", "--json")
    assert (result.code, result.json["traces"]) == (1, 2)


@pytest.mark.parametrize(
    "said",
    ["I will <verb> refund", r"I will \cite{refund}", "<positive>", '<go to="a"></go>', "<go/>"],
)
def test_what_only_looks_like_markup_stays(guarded, said):
    assert guarded.run("gate", "-", stdin=said).code == 0


@pytest.mark.parametrize("name", [".archive/a.jsonl", ".old/deep/a.json", ".today.jsonl"])
def test_a_hidden_log_is_read(guarded, name):
    guarded.write("logs/b.jsonl", runs([FINE]))
    guarded.write(f"logs/{name}", runs([BAD]))
    assert guarded.run("scan", "logs").code == 1


def test_what_tools_hide_stays_quiet_and_a_hidden_log_that_is_broken_does_not(guarded):
    guarded.write("logs/b.jsonl", runs([FINE]))
    for name in (".git", ".venv", ".antibody", ".mypy_cache", ".ipynb_checkpoints"):
        guarded.write(f"logs/{name}/a.jsonl", runs([BAD]))
    guarded.write("logs/.editor/app.json", {"greeting": "We are glad that you are back."})
    guarded.write("logs/.editor/todo.txt", "Ask about the holidays.")
    guarded.write("logs/.eslintrc.json", "{\n// strict\n}")
    guarded.write("logs/._b.jsonl", b"\0\5\x16\7")
    quiet = guarded.run("scan", "logs", "--json")
    read = quiet.json["input"]
    assert (quiet.code, "logs/" in quiet.out) == (0, False)
    assert (read["files"], read["records"], read["skippedFiles"], read["notUnderstood"]) == (
        1,
        1,
        9,
        0,
    )
    for content in ('{"messages": [{"role": "us', {"xyz": BAD}):
        guarded.write("logs/.editor/a.json", content)
        assert guarded.run("scan", "logs").code == 2


@pytest.mark.parametrize(
    "table",
    [
        f'prompt,response\n"Hi, Sam,{BAD}\nIs it 12",{FINE}\n',
        f'prompt,response\n"Hi,Hello.\n{ASKED},{FINE}\nIs it 12",{FINE}\n',
        f'prompt,response,note\nHi,{FINE},"odd\nHello,{BAD},12"\n',
        f'id,prompt,response\n1,Hi,{FINE}\n2,"Hello,{BAD}"\n',
        f'prompt\tresponse\n"Hi\t{BAD}\nIs it 12"\t{FINE}\n',
    ],
)
def test_rows_between_two_stray_quotes_are_no_pass(guarded, table):
    result = guarded.run("scan", guarded.write("a.csv", table))
    assert (result.code, "a quoted cell holds what looks like" in result.err) == (2, True)


def test_a_cell_may_hold_lines_and_commas(guarded):
    rows = [f'"Hi,\nyou said {BAD}",{FINE}', f'"Hi, Sam\n{BAD}",{FINE}', f'"a,b\n1,2\n3,4",{FINE}']
    rows.append('Price?,"It depends.\nAbout 1,000 euros."')
    result = guarded.run("scan", guarded.write("a.csv", "\n".join(["prompt,response", *rows, ""])))
    assert (result.code, "quoted cell" in result.err) == (0, False)
    alike = guarded.write("b.csv", f'prompt,response\n"hi,there\nhelp",{FINE}\n')
    result = guarded.run("scan", alike, "--json")
    assert (result.code, result.json["input"]["records"], "quoted cell" in result.out) == (
        0,
        1,
        True,
    )


def test_a_line_of_a_quoted_tsv_cell_may_open_with_a_quote(guarded):
    table = f'prompt\tresponse\nHi\t"She said:\n""{BAD}"" Bye."\n'
    result = guarded.run("scan", guarded.write("a.tsv", table), "--json")
    assert (result.code, result.json["problems"]) == (1, [])


def test_what_a_notebook_printed_is_no_pass(guarded):
    def scan_beside(*outputs):
        cell = {"cell_type": "code", "source": [f"search({BAD!r})"], "outputs": outputs}
        guarded.write("logs/look.ipynb", {"cells": [cell], "nbformat": 4})
        result = guarded.run("scan", "logs")
        return result.code, "a notebook is not read as a log" in result.err

    guarded.write("logs/a.jsonl", runs([FINE]))
    assert scan_beside() == (0, False)
    assert scan_beside({"text": [FINE]}) == (0, True)
    assert scan_beside({"text": ["Sure.\n", BAD]}) == (2, True)
    assert scan_beside({"data": {"text/markdown": BAD}}) == (2, True)
    named = guarded.run("scan", "logs/a.jsonl", "logs/look.ipynb")
    assert (named.code, "save them as JSONL" in named.err) == (2, True)
    assert guarded.run("gate", "logs/look.ipynb").code == 3


@pytest.mark.parametrize("command", ["scan", "import"])
@pytest.mark.parametrize("count", [20, 1200])
def test_a_file_that_is_no_log_is_one_error(guarded, command, count):
    guarded.write("logs/a.jsonl", runs([FINE]))
    guarded.write("logs/words.json", [f"word {number}" for number in range(count)])
    result = guarded.run(command, "logs")
    [line] = [each for each in result.err.splitlines() if each.startswith("antibody:")]
    assert result.code == 2
    assert line.startswith("antibody: logs/words.json:1: found no conversation")
    assert f"{count:,} records. If it is no log, move it away." in line


def test_every_bad_record_before_the_first_good_one_counts(guarded):
    log = guarded.write("a.jsonl", [[1]] + ["word"] * 1200 + runs([FINE]))
    result = guarded.run("import", log, "--json").json
    assert (result["added"], result["problem_count"]) == (1, result["input"]["notUnderstood"])
    assert result["problem_count"] >= 1200
