import pytest

from antibody.core.trace import Message, new_trace
from antibody.workspace import new_files


@pytest.mark.parametrize("can_link", [True, False])
def test_many_files_are_created_whole_and_none_is_replaced(tmp_path, monkeypatch, can_link):
    monkeypatch.setattr(new_files, "usable_cores", lambda: 4)  # So that two threads share them.
    if not can_link:
        monkeypatch.setattr(new_files, "_linking", lambda folder, descriptors: None)
    taken = {"6.json": b"kept", "7.json": b"kept too"}
    for name, content in taken.items():
        (tmp_path / name).write_bytes(content)
    files = {f"{number}.json": b"%d " % number * 50 for number in range(300)}

    assert new_files.create_files(tmp_path, list(files.items())) == files.keys() - taken.keys()
    assert {each.name: each.read_bytes() for each in tmp_path.iterdir()} == files | taken


def test_a_deleted_longer_version_supersedes_again_when_both_come_in_one_batch(project):
    said = [Message("user", "Hi"), Message("assistant", "Hello"), Message("user", "Bye")]
    shorter, longer = (new_trace(said[:size], "log", {"conversation_id": "c"}) for size in (2, 3))
    store = project.workspace.traces
    list(store.add([shorter, longer]))
    store.path(longer.id).unlink()

    assert [each.added for each in store.add([shorter, longer])] == [False, True]
    assert [each.id for each in store.get(longer.id).supersedes] == [shorter.id]
