import hashlib
import json
import os

import pytest

from antibody.core.errors import AntibodyError
from antibody.core.trace import Message, new_trace
from antibody.workspace import trace_writer

THREAD = {"conversation_id": "c1"}


def current(project):
    return [trace.id for trace in project.workspace.traces.current()]


def test_the_id_is_the_hash_that_the_spec_describes(project):
    text = "user\0Caf\u00e9 \ufffd\x01assistant\0Yes"
    expected = "tr-" + hashlib.sha256(text.encode()).hexdigest()[:12]
    assert project.add_trace("Cafe\u0301 \ud800", "Yes") == expected


def test_formatting_does_not_make_a_new_trace_but_words_do(project):
    first = project.add_trace("a\nb", ("tool", '{"x": 1, "y": [2]}'))
    assert project.add_trace(" a\r\nb\n", ("tool", '{\n "y":[2],\n "x":1}')) == first
    assert project.add_trace("a b", ("tool", '{"x": 1, "y": [2]}')) != first


def test_a_whole_number_is_the_same_with_or_without_its_point(project):
    def call(number):
        arguments = f'{{"order":{number}}}'
        return project.add_trace("Hi", f"[tool_call] look({arguments})", ("tool", arguments))

    assert call("7") == call("7.0") != call("7.5")


def test_two_conversations_with_one_id_are_an_error(project):
    first = project.add_trace("a", "b")
    with pytest.raises(AntibodyError, match="Two different conversations"):
        project.add_trace("a\x01assistant\0b")
    assert len(project.workspace.traces.get(first).messages) == 2


def test_meta_is_merged_and_keys_of_other_programs_survive(project):
    trace = project.add_trace("Hi", "Hello", meta={"tags": ["a"], "model": "m", "deep": {"x": 1}})
    path = project.workspace.traces.path(trace)
    path.write_text(json.dumps({**json.loads(path.read_bytes()), "theirs": 1}), encoding="utf-8")

    project.add_trace("Hi", "Hello", meta={"tags": ["b"], "model": "n", "deep": {"y": "\ud800"}})
    project.add_trace("Hi", "Hello")

    stored = json.loads(path.read_bytes())
    assert stored["meta"] == {"tags": ["a", "b"], "model": "m", "deep": {"x": 1, "y": "\ufffd"}}
    assert stored["theirs"] == 1


@pytest.mark.parametrize("order", [(2, 4, 6), (6, 4, 2), (4, 2, 6), (2, 6, 4)])
def test_the_longest_version_stands_whatever_the_order(project, order):
    ids = {n: project.add_trace(*map(str, range(n)), meta=THREAD) for n in order}
    assert current(project) == [ids[6]]
    earlier = project.workspace.traces.get(ids[6]).supersedes
    assert {(each.id, each.messages) for each in earlier} == {(ids[2], 2), (ids[4], 4)}


def test_a_reply_that_was_still_being_written_is_superseded(project):
    project.add_trace("Hi", "One.", meta=THREAD)
    longer = project.add_trace("Hi", "One.\nTwo.", meta=THREAD)
    assert current(project) == [longer]
    assert project.workspace.traces.get(longer).supersedes[0].messages == 1


def test_other_endings_and_other_conversations_all_stand(project):
    project.add_trace("Hi", "Hello", meta=THREAD)
    project.add_trace("Hi", "Howdy", "More", meta=THREAD)
    project.add_trace("Hi", "Hello", "More", meta={"conversation_id": "c2"})
    project.add_trace("Hi", "Hello", "Again")
    assert len(current(project)) == 4


def test_deleting_the_longer_version_brings_back_the_shorter(project):
    shorter = project.add_trace("Hi", "Hello", meta=THREAD)
    project.workspace.traces.path(project.add_trace("Hi", "Hello", "More", meta=THREAD)).unlink()
    assert current(project) == [shorter]


def test_a_second_process_stores_a_long_stream_in_order(project, monkeypatch):
    monkeypatch.setattr(trace_writer, "_BATCH_TRACES", 3)
    traces = [new_trace([Message("user", str(n % 20))], "test") for n in range(30)]
    stored = list(project.workspace.traces.add(traces, parallel=True))
    assert [each.id for each in stored] == [each.id for each in traces]
    assert [each.added for each in stored] == [True] * 20 + [False] * 10


def test_a_second_process_stores_each_text_whole_whatever_its_size(project, monkeypatch):
    monkeypatch.setattr(trace_writer, "_BATCH_BYTES", 4000)
    texts = [f"{n} " * (5000 if n % 7 == 0 else 10 * n) for n in range(1, 60)]
    traces = [new_trace([Message("user", text)], "test") for text in texts]
    store = project.workspace.traces
    stored = list(store.add(traces, parallel=True))
    assert [store.get(each.id).messages[0].content for each in stored] == texts


def test_two_exports_of_one_conversation_in_one_import_are_stored_once(project):
    traces = [new_trace([Message("user", text)], "test") for text in ("a\nb", "a\r\nb ")]
    stored = list(project.workspace.traces.add(traces))
    assert [(each.id, each.added) for each in stored] == [
        (traces[0].id, True),
        (traces[0].id, False),
    ]
    assert current(project) == [traces[0].id]


def test_traces_are_stored_on_a_file_system_without_hard_links(project, monkeypatch):
    def refuse(*arguments, **options):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    first = project.add_trace("a", "b")
    with pytest.raises(AntibodyError, match="Two different conversations"):
        project.add_trace("a\x01assistant\0b")
    assert current(project) == [first]
    assert not list(project.workspace.traces.folder.glob("*.tmp"))


@pytest.mark.parametrize("typed", ["../config", "tr-../../x", "tr-", "tr-000000000000"])
def test_only_a_stored_id_can_be_shown(project, typed):
    project.add_trace("Hi", "Hello")
    result = project.run("show", typed)
    assert result.code == 2
    assert "There is no trace" in result.err
