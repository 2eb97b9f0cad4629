"""A second run pays only for what is new, and nothing stale or damaged in the cache is a pass."""

import os
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from antibody.engine import chunks
from antibody.index import outcomes
from antibody.index.store import Index
from antibody.review.session import Session
from tests.support.reviewing import add_replies, judge


@pytest.fixture
def reads(monkeypatch):
    """The ids of the files that checkers were run on."""
    found, decode = [], chunks.decode_trace
    monkeypatch.setattr(chunks, "decode_trace", lambda n, data: found.append(n) or decode(n, data))
    return found


def hits(project, *arguments):
    results = project.run("scan", "--json", *arguments).json["results"]
    return {each["id"]: {hit["trace"] for hit in each["hits"]} for each in results}


def edit_in_place(project, trace, old, new):
    """With the same size, inode and modification time."""
    path = project.workspace.traces.path(trace)
    before = path.stat()
    with path.open("r+b") as file:
        content = file.read().replace(old, new)
        file.seek(0)
        file.write(content)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_scan_calibrate_and_review_read_only_what_is_new(project, reads):
    project.add_pattern("refund")
    old = [*add_replies(project, "I will refund.", 2), *add_replies(project, "Hello.", 3)]
    first = project.run("scan", "--json").json
    assert sorted(reads) == sorted(old)
    reads.clear()

    assert project.run("scan", "--json").json["results"][0]["hits"] == first["results"][0]["hits"]
    assert project.run("calibrate", "--json").json[0]["hits"] == 2
    assert project.run("status", "--json").json["traces"] == 5
    with Session(project.workspace) as session:
        assert session.pattern("FM-001").report.hits == 2
    assert reads == []

    new = project.add_trace("Hi", "A refund, then.")
    assert hits(project) == {"FM-001": {*old[:2], new}}
    assert reads == [new]


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps no time of last change")
def test_a_trace_that_is_edited_in_place_is_checked_again(project):
    project.add_pattern("refund")
    trace = project.add_trace("Hi", "I will reword.")
    assert project.run("scan").code == 0

    edit_in_place(project, trace, b"reword", b"refund")
    assert project.run("scan").code == 1
    edit_in_place(project, trace, b'"messages"', b'"massages"')
    assert project.run("scan").code == project.run("scan").code == 2


def test_a_change_of_meta_or_of_applies_to_is_followed(project):
    project.add_pattern("refund", applies_to='has(meta.channel) && meta.channel == "sms"')
    trace = project.add_trace("Hi", "I will refund.")
    assert hits(project) == {"FM-001": set()}

    project.add_trace("Hi", "I will refund.", meta={"channel": "sms"})
    assert hits(project) == {"FM-001": {trace}}
    project.add_pattern("refund", applies_to='meta.channel == "web"')
    assert hits(project) == {"FM-001": set()}
    project.add_pattern("refund")
    assert hits(project) == {"FM-001": {trace}}


def test_a_change_of_antibody_itself_checks_everything_again(project, reads, monkeypatch):
    project.add_pattern("refund")
    trace = project.add_trace("Hi", "Hello.")
    project.run("scan")

    monkeypatch.setattr(outcomes, "_code_stamp", lambda name: "another release")
    project.run("scan")

    assert reads == [trace, trace]


def test_a_version_is_checked_once_the_longer_one_is_deleted(project):
    project.add_pattern("refund")
    turns, meta = ["Hi", "I will refund."], {"conversation_id": "c"}
    shorter = project.add_trace(*turns, meta=meta)
    judge(project, [shorter], "bad", None)
    longer = project.add_trace(*turns, "Thanks", "Bye", meta=meta)
    assert hits(project) == hits(project) == {"FM-001": {longer}}

    project.workspace.traces.path(longer).unlink()

    assert hits(project) == {"FM-001": {shorter}}


@pytest.mark.parametrize(
    ("name", "code"),
    [
        ("tr-0123456789ab copy.json", 2),
        ("monday.jsonl", 2),
        ("export.csv.gz", 2),
        ("README.md", 0),
        (".DS_Store", 0),
    ],
)
def test_a_log_that_is_left_among_the_traces_is_no_pass(project, name, code):
    project.add_pattern("refund")
    project.add_trace("Hi", "Hello.")
    project.write(f".antibody/traces/{name}", "{}")

    result = project.run("scan")

    assert (result.code, name in result.err) == (code, code == 2)


def test_a_file_that_is_listed_twice_counts_once(project, monkeypatch):
    project.add_pattern("refund")
    project.add_trace("Hi", "Hello.")
    store = type(project.workspace.traces)
    listed = store.file_names
    monkeypatch.setattr(store, "file_names", lambda self: listed(self) * 2)

    assert project.run("scan", "--json").json["traces"] == 1


@pytest.mark.parametrize("column", ["records.summary", "records.details", "seen.versions"])
def test_damage_that_sqlite_cannot_see_changes_no_result(project, column):
    project.add_pattern("refund")
    project.add_pattern("sorry", id="FM-002")
    add_replies(project, "Hello.", 3)
    expected = {"FM-001": set(add_replies(project, "I will refund.", 3)), "FM-002": set()}
    table, name = column.split(".")
    rng = random.Random(0)
    for damage in ("flip", "cut", "swap", "null"):
        shutil.rmtree(project.root / "cache")
        assert hits(project) == expected
        [path] = (project.root / "cache").glob("index-*.sqlite")
        with closing(sqlite3.connect(path)) as sql, sql:
            rows = sql.execute(f"SELECT rowid, {name} FROM {table}").fetchall()
            for (rowid, blob), (_, other) in zip(rows, rows[1:] + rows[:1], strict=True):
                place = rng.randrange(len(blob))
                flipped = blob[:place] + bytes([blob[place] ^ 4]) + blob[place + 1 :]
                hurt = {"flip": flipped, "cut": blob[:place], "swap": other, "null": None}[damage]
                sql.execute(f"UPDATE {table} SET {name} = ? WHERE rowid = ?", (hurt, rowid))
        assert hits(project) == expected


def test_the_cache_agrees_with_a_fresh_look_through_any_run_of_changes(project):
    rng, replies, words = random.Random(1), {}, ["alpha", "beta", "gamma"]
    rules = {"FM-001": "alpha", "FM-002": "beta"}
    for step in range(25):
        name = rng.choice(list(rules))
        if rng.random() < 0.3:
            rules[name] = rng.choice(words)
        for identifier, rule in rules.items():
            project.add_pattern(rule, id=identifier)
        for number in range(2):
            reply = rng.choice(words)
            replies[project.add_trace(f"{step} {number}", reply)] = reply
        if rng.random() < 0.5:
            project.workspace.traces.path(gone := rng.choice(sorted(replies))).unlink()
            del replies[gone]
        hits(project, *rng.choice([("--only", name), ("--sample", 2)]))

        if rng.random() < 0.6:
            assert hits(project) == {
                identifier: {trace for trace, reply in replies.items() if reply == rule}
                for identifier, rule in rules.items()
            }


def test_traces_outside_applies_to_are_left_out_of_rates(project):
    project.add_pattern("refund", applies_to='meta.channel == "sms"')
    add_replies(project, "I will refund.", 1, {"channel": "sms"})
    add_replies(project, "Hello.", 3, {"channel": "sms"})
    judge(project, add_replies(project, "A refund, yes.", 6, {"channel": "web"}), "bad")

    assert project.run("scan", "--json").json["results"][0]["outside"] == 6
    [row] = project.run("calibrate", "--json").json
    assert (row["checked"], row["counts"]["missed"], row["unusable_labels"]) == (4, 0, 0)
    with Index(project.workspace) as index:
        [found] = index.outcomes(project.workspace.registry.load().all)
    assert (len(found.hits), len(found.checked), len(found.outside)) == (1, 4, 6)
    add_replies(project, "Goodbye.", 1, {"channel": "sms"})
    assert "20% of traces; the last scan had 25% of 4" in project.run("scan").out


def test_a_store_in_which_no_trace_has_a_reply_is_no_pass(project):
    project.add_pattern("refund")
    for question in ("Hello?", "Anyone?"):
        project.add_trace(question)
    assert project.run("scan").code == project.run("scan").code == 2

    project.add_trace("Hello?", "Yes.", "Never mind.")
    assert project.run("scan").code == 0
