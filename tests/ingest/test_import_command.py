import json
import re
import subprocess
import time

from antibody.ingest.importing import import_paths
from tests.logs.samples import FILES, claude_line, codex_line, turn
from tests.support.project import ANTIBODY, chat

HELLO = {"messages": chat("Hi", "Hello")}


def texts(project, identifier):
    return [each.content for each in project.workspace.traces.get(identifier).messages]


def test_folders_are_read_in_depth_and_importing_again_adds_nothing(project):
    project.write("logs/a.json", HELLO)
    project.write("logs/deep/b.log", json.dumps({"prompt": "Q", "response": "A"}))
    for clutter in (
        "logs/.git/x.json",
        "logs/node_modules/x.json",
        "logs/package.json",
        "logs/notes.txt",
    ):
        project.write(clutter, "clutter")
    first = project.run("import", "logs", "--json")
    assert (first.code, first.json["files"], first.json["added"]) == (0, 2, 2)
    again = project.run("import", ".", "-", "--json", stdin=json.dumps(HELLO)).json
    assert (again["added"], again["seen"]) == (0, 3)
    assert again["ids"] == [*first.json["ids"], first.json["ids"][0]]


def test_a_re_export_in_another_layout_is_seen_under_its_stored_id(project):
    project.write("a.json", chat("Hi", ("tool", '{"a": 1, "b": 2}'), ("assistant", "x\ny")))
    project.write("b.json", chat("Hi ", ("tool", {"b": 2, "a": 1}), ("assistant", "x\r\ny")))
    result = project.run("import", "a.json", "b.json", "--json").json
    assert (result["added"], result["seen"], len(set(result["ids"]))) == (1, 1, 1)


def test_a_grown_transcript_supersedes_its_shorter_self(project):
    for lines in (3, 6):
        project.write("session.jsonl", FILES["claude-code"][:lines])
        result = project.run("import", "session.jsonl", "--json").json
    assert result["superseded"] == 1
    assert [each.id for each in project.workspace.traces.current()] == result["ids"]


def test_a_broken_record_exits_2_unless_skipped(project):
    project.write("a.jsonl", json.dumps(HELLO) + '\n{"type": "heartbeat"}\n{oops}\n')
    result = project.run("import", "a.jsonl", "--json")
    assert (result.code, result.json["added"], result.json["skipped"]) == (2, 1, 1)
    assert [(each["file"], each["line"]) for each in result.json["problems"]] == [("a.jsonl", 3)]
    assert "a.jsonl:3: " in result.err
    refused = project.run("import", "a.jsonl")
    assert "leave out what could not be read" in refused.out + refused.err
    assert project.run("import", "a.jsonl", "--skip-bad").code == 0


def test_importing_nothing_suggests_a_map_that_works_and_can_be_kept(project):
    turns = [{"kind": "customer", "said": "Hi there"}, {"kind": "Rep", "said": "Hello"}]
    project.write("a.json", {"case": {"exchange": turns}})
    failed = project.run("import", "a.json", "--skip-bad")
    assert failed.code == 2
    assert "Keys found: case." in failed.err
    suggested = re.search(r"--map (\S+)", failed.err)[1]
    project.run("import", "a.json", "--map", suggested, "--save-map")
    project.write("b.json", HELLO)
    ids = project.run("import", "a.json", "b.json", "--json").json["ids"]
    assert [texts(project, each) for each in ids] == [["Hi there", "Hello"], ["Hi", "Hello"]]


def test_a_map_groups_rows_and_names_sides(project):
    project.write("a.csv", "Nr;Wer;Satz\n1;user;A\n2;user;B\n1;bot;C\n")
    ids = project.run("import", "a.csv", "--map", "role=Wer,content=Satz,id=Nr", "--json").json[
        "ids"
    ]
    assert [texts(project, each) for each in ids] == [["A", "C"], ["B"]]
    project.write("b.jsonl", [{"x": {"y": ["D"]}, "z": "E"}])
    ids = project.run("import", "b.jsonl", "--map", "input=x.y.0,output=z", "--json").json["ids"]
    assert texts(project, ids[0]) == ["D", "E"]
    assert project.run("import", "b.jsonl", "--map", "input=x.y.0,output=typo").code == 2
    assert "Did you mean 'input'" in project.run("import", "b.jsonl", "--map", "inptu=x").err


def test_a_mapped_conversation_id_joins_pairs_and_labels_whole_conversations(project):
    pairs = [{"case": 1, "prompt": f"Q{n}", "response": f"A{n}"} for n in (1, 2)]
    project.write("a.jsonl", [{"case": 2, **HELLO}, *pairs])
    ids = project.run("import", "a.jsonl", "--map", "conversation_id=case", "--json").json["ids"]
    assert [texts(project, each) for each in ids] == [["Hi", "Hello"], ["Q1", "A1", "Q2", "A2"]]
    assert project.workspace.traces.get(ids[0]).meta == {"conversation_id": "2"}


def test_format_overrides_detection(project):
    project.write("a.json", {**HELLO, "prompt": "Q", "response": "A"})
    [identifier] = project.run("import", "a.json", "--format", "flat", "--json").json["ids"]
    assert texts(project, identifier) == ["Q", "A"]
    assert project.run("import", "a.json", "--format", "codex").code == 2
    assert "Did you mean 'gemini'" in project.run("import", "a.json", "--format", "gemni").err


def test_a_dry_run_shows_the_format_and_stores_nothing(project):
    project.write("a.jsonl", [claude_line(1, "user", "Hi \x1b[2J")])
    result = project.run("import", "a.jsonl", "--dry-run")
    assert result.code == 0
    assert "claude-code" in result.out
    assert "Hi \\x1b[2J" in result.out
    assert project.workspace.traces.ids() == []


def test_from_finds_only_this_projects_transcripts(project, tmp_path):
    here = project.path.resolve()
    for name, folder in {"ours": here, "below": here / "src", "other": f"{here}-old"}.items():
        slug = re.sub("[^A-Za-z0-9]", "-", str(folder))
        project.write(
            tmp_path / f"claude/projects/{slug}/s.jsonl",
            [claude_line(1, "user", name, cwd=str(folder))],
        )
        header = codex_line({"id": name, "cwd": str(folder)}, "session_meta")
        project.write(
            tmp_path / f"codex/sessions/2026/rollout-{name}.jsonl",
            [header, codex_line(turn("user", name))],
        )
    homes = {"CLAUDE_CONFIG_DIR": str(tmp_path / "claude"), "CODEX_HOME": str(tmp_path / "codex")}
    for agent, variable in zip(("claude-code", "codex"), homes, strict=True):
        ids = project.run("import", "--from", agent, "--json", env=homes).json["ids"]
        assert sorted(texts(project, each) for each in ids) == [["below"], ["ours"]]
        assert variable in project.run("import", "--from", agent).err


def test_progress_counts_up_to_the_size_of_the_input(project):
    log = project.write("a.jsonl", [HELLO] * 200)
    reports = []
    import_paths(project.workspace, [str(log)], progress=lambda *report: reports.append(report))
    assert len(reports) > 1
    assert reports[-1] == (log.stat().st_size,) * 2


def test_a_killed_import_is_completed_by_the_next(project):
    log = project.write("a.jsonl", [{"messages": chat(str(n))} for n in range(1500)])
    store = project.workspace.traces
    with subprocess.Popen(
        [*ANTIBODY, "import", "-"], cwd=project.path, stdin=subprocess.PIPE
    ) as process:
        # Padding takes it past the part that is read to tell the format, and stdin stays open.
        process.stdin.write(log.read_bytes() + b"\n" * 1_500_000)
        process.stdin.flush()
        while not store.ids() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    kept = [store.get(each) for each in store.ids()]
    assert 0 < len(kept) < 1500
    result = project.run("import", "a.jsonl", "--json").json
    assert (result["seen"], len(store.ids())) == (len(kept), 1500)


def test_span_notes_are_joined_to_their_samples_once(project):
    project.write("run/samples.json", [{"id": "trace_01", "prompt": "Hi", "output": "a: b: c"}])
    notes = [
        {"id": f"a{at}", "start": at, "quote": ":", "note": "A colon", "created_at": "2026-01-01"}
        for at in (1, 4)
    ]
    project.write("run/annotations.json", {"trace_01": notes})
    for imported in (2, 0):
        result = project.run("import", "--annotations", "run/annotations.json", "--json")
        assert (result.code, result.json["imported"]) == (0, imported)
    verdicts = project.workspace.verdicts.load().records
    assert [(each.trace, each.verdict, each.span.line, each.span.start) for each in verdicts] == [
        (result.json["ids"][0], "bad", 2, at) for at in (1, 4)
    ]
    assert verdicts[0].at != verdicts[1].at


def test_label_words_are_understood_and_never_guessed(project):
    words = ["PASS", "fail", "good", "Bad", "ok", "true", "FALSE", "maybe", ""]
    ids = [project.add_trace(f"Question {n}") for n in range(len(words))]
    rows = [f"{identifier};{word};" for identifier, word in zip(ids, words, strict=True)]
    project.write("labels.csv", "\n".join(["Trace;Label;Note", *rows, "nobody;ok;"]))
    result = project.run("import", "--annotations", "labels.csv")
    assert result.code == 2
    assert re.search(r"labels.csv:9: .*'maybe'.*\n.*labels.csv:11: .*'nobody'", result.err)
    labels = [each.verdict for each in project.workspace.verdicts.load().records]
    assert labels == ["ok", "bad", "ok", "bad", "ok", "ok", "bad"]


def test_a_label_that_is_changed_back_is_recorded_again(project):
    project.add_trace("Hi", meta={"conversation_id": "c1"})
    for label in (True, False, True, True):
        project.write("labels.json", {"annotations": [{"trace_id": "c1", "label": label}]})
        assert project.run("import", "--annotations", "labels.json").code == 0
    assert [each.verdict for each in project.workspace.verdicts.load().records] == [
        "ok",
        "bad",
        "ok",
    ]


def test_ids_follow_the_input_even_where_records_are_joined(project, tmp_path):
    def said(text):
        return {"role": "user", "content": text}

    reply = {"choices": [{"message": {"role": "assistant", "content": "Yes."}}]}
    files = {
        "a.jsonl": [
            {"custom_id": "1", "body": {"messages": [said("first")]}},
            {"conversation_id": "c", **said("second")},
            {"messages": [said("third")], **reply},
        ],
        "b.jsonl": [{"messages": [said("fourth")], **reply}, {"custom_id": "1", "response": reply}],
    }
    for name, records in files.items():
        (tmp_path / name).write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    paths = [str(tmp_path / name) for name in files]
    preview = project.run("import", *paths, "--dry-run", "--json").json
    ids = project.run("import", *paths, "--json").json["ids"]
    openings = [project.run("show", each, "--json").json["messages"][0]["content"] for each in ids]
    assert openings == ["first", "second", "third", "fourth"]
    assert (preview["ids"], preview["first"]["id"]) == (ids, ids[0])
