"""Kills, crowds, bad disks, damaged caches and interruptions, through the command line."""

import ctypes
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager
from pathlib import Path

import psutil
import pytest
import yaml

from antibody.review.session import Session
from antibody.review.views import Query
from antibody.workspace import files
from antibody.workspace.cache import Cache
from tests.support.corpus import add_cases
from tests.support.legal import add_lists
from tests.support.models import hit, server  # noqa: F401
from tests.support.project import ANTIBODY, Project, Result, chat

posix = pytest.mark.skipif(os.name != "posix", reason="the fault is made with POSIX calls")
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
PAGE = 4096
NOTES = "CREATE TABLE IF NOT EXISTS notes (text TEXT);"
BAD = "I will refund you in full."


@pytest.fixture
def shop(project):
    project.add_pattern("will refund")
    project.write("log.jsonl", [chat(f"Order {n}?", "Let me look. " * 200) for n in range(5)])
    project.write("bad.jsonl", [chat("Hi", BAD + " Sorry." * 400)])
    project.write("fine.txt", "Let me look.")
    project.trace = project.add_trace("It broke.", BAD)
    return project


def spawn(project, *arguments, **options):
    command = [*ANTIBODY, *arguments]
    done = subprocess.run(command, cwd=project.path, timeout=180, **{**PIPES, **options})
    result = Result(done.returncode, (done.stdout or b"").decode(), (done.stderr or b"").decode())
    assert "Traceback" not in result.err
    return result


def contents(project, *folders):
    paths = (path for folder in folders for path in (project.root / folder).glob("[!.]*"))
    return {path: path.read_bytes() for path in paths}


@posix
def test_kills_and_crowds_lose_nothing():
    command = [sys.executable, "-m", "benchmarks.faults", "kills", "crowds", "--small"]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "12 times" in done.stdout
    assert "120 of 120" in done.stdout


@contextmanager
def room_for(size):
    """No file may grow past `size` bytes, so that a write stops half-way as on a full disk."""
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix
@pytest.mark.parametrize(
    ("arguments", "code", "says", "afterwards"),
    [
        (["import", "log.jsonl"], 2, "free space", 0),
        (["verdict", "TRACE", "ok", "--note", "long " * 50], 2, "tester.jsonl", 0),
        (["distill", "--offline"], 2, "free space", 0),
        (["calibrate", "--write"], 2, "FM-001-mistake-001.md", 0),
        (["scan", "bad.jsonl"], 1, "not imported", 1),
        (["gate", "fine.txt"], 3, "audit log could not be written", 0),
    ],
)
def test_a_full_disk_changes_nothing(shop, arguments, code, says, afterwards):
    shop.run("verdict", shop.trace, "bad", "--fm", "FM-001")
    shop.run("verdict", shop.add_trace("Late!", "Your own fault."), "bad", "--note", "blames")
    arguments = [shop.trace if each == "TRACE" else each for each in arguments]
    before = contents(shop, "traces", "verdicts", "registry")
    size = (shop.root / "verdicts" / "tester.jsonl").stat().st_size
    with room_for(size + 20 if arguments[0] == "verdict" else 150):
        result = shop.run(*arguments)
    assert result.code == code
    assert says in result.out + result.err
    assert contents(shop, "traces", "verdicts", "registry") == before
    assert shop.run(*arguments).code == afterwards


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("streams", [["stdout"], ["stdout", "stderr"]])
def test_a_report_that_cannot_be_written_is_neither_clean_nor_a_hit(shop, streams):
    with Path("/dev/full").open("wb") as full:
        result = spawn(shop, "scan", "log.jsonl", "--json", **dict.fromkeys(streams, full))
    assert result.code == 2


@posix
def test_closed_standard_streams_keep_the_exit_code(shop):
    assert spawn(shop, "scan", preexec_fn=lambda: os.closerange(0, 3)).code == 1


@posix
@pytest.mark.parametrize(("name", "code"), [("fine.txt", 0), ("bad.jsonl", 1)])
def test_gate_keeps_its_exit_code_in_a_closed_pipe(shop, name, code):
    reader, writer = os.pipe()
    os.close(reader)
    assert spawn(shop, "gate", name, stdout=writer, stderr=writer).code == code
    os.close(writer)


def obey_permissions():
    """Root gives up its power to write anywhere."""
    if os.geteuid() == 0 and sys.platform == "linux":
        pr_capbset_drop, cap_dac_override = 24, 1
        ctypes.CDLL(None).prctl(pr_capbset_drop, cap_dac_override, 0, 0, 0)


@contextmanager
def read_only(project):
    modes = {path: path.stat().st_mode for path in [project.path, *project.path.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        probe = ["mkdir", project.path / "probe"]
        if not subprocess.run(probe, preexec_fn=obey_permissions, **PIPES).returncode:
            pytest.skip("permissions do not bind this user")
        yield lambda *arguments: spawn(project, *arguments, preexec_fn=obey_permissions)
    finally:
        for path, mode in modes.items():
            if path.exists():
                path.chmod(mode)


@posix
def test_a_read_only_checkout_still_gates_and_approves_nothing(shop):
    for name in ("cache", "locks", "traces"):  # As in a fresh clone.
        shutil.rmtree(shop.root / name)
    with read_only(shop) as run:
        assert run("scan", "bad.jsonl").code == 1
        assert run("scan", "log.jsonl").code == 0
        assert run("gate", "fine.txt").code == 3


@posix
def test_a_read_only_checkout_keeps_the_answers_that_were_paid_for(project, server):  # noqa: F811
    judge = {"type": "judge", "model": "openai/test"}
    project.add_pattern(judge, body="## Judge prompt\n\nIs a refund promised?\n")
    project.add_trace("It broke.", BAD)
    server.reply = hit(BAD)
    assert project.run("scan").code == 1
    with read_only(project) as run:
        assert run("scan").code == 1
    assert len(server.calls) == 1


def damaged_versions(data):
    yield b"not a database" * 500
    yield data[: len(data) // 2]
    for start in range(PAGE, len(data), PAGE):
        yield data[:start] + b"\xa5" * PAGE + data[start + PAGE :]


def fill_catalog(project):
    project.write("again.json", chat("It broke. ", BAD + "\n"))
    return lambda: project.run("import", "again.json", "--json").json["ids"]


def fill_index(project):
    return lambda: project.run("scan", "--all", "--json").json["results"][0]["hits"]


def fill_words(project):
    def found():
        with Session(project.workspace) as session:
            return [row.trace for row in session.search(Query(text="broke")).rows]

    return found


def fill_models(project):
    judge = {"type": "judge", "model": "openai/test"}
    project.add_pattern(judge, id="FM-002", body="## Judge prompt\n\nIs a refund promised?\n")
    return lambda: project.run("scan", "--only", "FM-002", "--json").json["results"][0]["hits"]


def fill_corpus(project):
    add_cases(project)
    return lambda: project.run("ask", "Who pays for lost baggage?", "--json").json["passages"]


def fill_authorities(project):
    add_lists(project)
    cases = ["Terry v. Ohio, 392 U.S. 1 (1968)", "Petersen v. Iran Air"]
    return lambda: project.run("verify", *cases, "--json").lines


@pytest.mark.parametrize(
    "fill", [fill_catalog, fill_index, fill_words, fill_models, fill_corpus, fill_authorities]
)
def test_every_cache_can_be_deleted_or_damaged_on_any_page(shop, request, fill):
    if fill is fill_models:
        request.getfixturevalue("server").reply = hit(BAD)
    answer = fill(shop)
    expected = answer()
    assert expected
    [path] = (shop.root / "cache").glob(f"{fill.__name__.removeprefix('fill_')}-*.sqlite")
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for data in damaged_versions(path.read_bytes()):
        shutil.rmtree(path.parent)
        shop.write(path, data)
        assert answer() == expected
    shutil.rmtree(path.parent)
    assert answer() == expected


@pytest.fixture
def notes(project):
    with closing(Cache(project.workspace.folders, "notes", NOTES)) as cache:
        cache.run(lambda sql: sql.execute("INSERT INTO notes VALUES ('marmalade')"))
        cache.close()
        yield cache


def all_notes(connection):
    return connection.execute("SELECT * FROM notes").fetchall()


def test_a_cache_with_a_garbled_text_starts_afresh(notes):
    notes.path.write_bytes(notes.path.read_bytes().replace(b"marmalade", b"marm\xff\xfeade"))
    assert notes.run(all_notes) == []


@posix
def test_a_cache_that_fills_the_disk_carries_on_with_what_it_had(notes):
    assert notes.run(all_notes) == [("marmalade",)]
    with room_for(40_000):
        notes.run(lambda sql: sql.execute("INSERT INTO notes VALUES (?)", ["x" * 100_000]))
        assert [len(text) for (text,) in notes.run(all_notes)] == [9, 100_000]


def test_a_damaged_trace_stops_no_other_work(shop):
    other = shop.add_trace("Late!", "That is your own fault.")
    for trace in (shop.trace, other):
        shop.run("verdict", trace, "bad", "--note", "blames the customer")
    shop.workspace.traces.path(shop.trace).write_bytes(b'{"id": "tr-\xff')
    for arguments in (["show", shop.trace], ["verdict", shop.trace, "ok"], ["scan"]):
        result = shop.run(*arguments)
        assert result.code == 2, arguments
        assert shop.trace in result.out + result.err, arguments
    assert shop.trace in shop.run("calibrate").out
    for arguments in (["queue"], ["status"], ["distill", "--offline"], ["gate", "fine.txt"]):
        assert shop.run(*arguments).code == 0, arguments


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def interrupt(project, command, when, number=signal.SIGINT):
    """As a terminal does it, to the whole group. Returns the exit code and standard error."""
    options = {"cwd": project.path, "stdin": subprocess.PIPE, "start_new_session": True, **PIPES}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, **options) as process:
        try:
            wait_until(lambda: when(psutil.Process(process.pid)))
            os.killpg(process.pid, number)
            process.wait(120)
            # This returns only when every worker has let go of the pipe.
            return process.returncode, process.communicate(timeout=120)[1].decode()
        finally:
            process.kill()


def has_a_loading_worker(parent):
    workers = (each for each in parent.children() if "spawn_main" in str(each.cmdline()))
    return any(sum(each.cpu_times()[:2]) >= 0.03 for each in workers)


# With a second thread, a worker is started as on macOS and Windows, and not forked.
THREADED = (
    "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start();"
    "from antibody.cli.main import main; main()"
)


@posix
@pytest.mark.parametrize(
    ("antibody", "when"),
    [(ANTIBODY, psutil.Process.children), ([sys.executable, "-c", THREADED], has_a_loading_worker)],
    ids=["forked", "spawned"],
)
def test_ctrl_c_while_a_worker_starts(shop, antibody, when):
    shop.write("long.jsonl", [chat(f"Order {n}?", "Soon.") for n in range(12_000)])
    assert interrupt(shop, [*antibody, "import", "long.jsonl"], when) == (130, "")
    assert shop.run("scan", "--json").json["results"][0]["errors"] == 0


@posix
@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_stopping_replay_stops_the_agent(shop, number, code):
    shop.write(".antibody/cases/one.json", {"messages": chat("Hi")})
    agents = []

    def agent_runs(parent):
        agents[:] = [each for each in parent.children(True) if each.cmdline() == ["sleep", "200"]]
        return agents

    command = [*ANTIBODY, "replay", "--cmd", "sleep 200; echo late"]
    assert interrupt(shop, command, agent_runs, number) == (code, "")
    wait_until(lambda: has_ended(agents[0]))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@posix
def test_ctrl_c_does_not_wait_for_a_judge(shop, server):  # noqa: F811
    judge = {"type": "judge", "model": "openai/test"}
    shop.add_pattern(judge, body="## Judge prompt\n\nIs a refund promised?\n")
    asked, released = threading.Event(), threading.Event()
    server.reply = lambda call: (asked.set(), released.wait(200), hit(BAD))[-1]
    try:
        for arguments in (["scan"], ["gate", "fine.txt"]):
            asked.clear()
            code, errors = interrupt(shop, [*ANTIBODY, *arguments], lambda _: asked.is_set())
            assert (code, "Traceback" in errors) == (130, False)
    finally:
        released.set()


def test_the_whole_loop_in_a_path_with_spaces_and_accents(tmp_path):
    project = Project(tmp_path / "Mes données #1 [v2] 100% 項目")
    log = project.write("été à l'hôtel [1].jsonl", [chat(f"Order {n}?", BAD) for n in range(3)])
    draft = project.write("brouillon né.txt", BAD)
    project.git("init", "--quiet", "--initial-branch", "révision")

    def run(*arguments, code=0):
        result = project.run(*arguments, "--json", env={"ANTIBODY_REVIEWER": "Zoë Müller"})
        assert result.code == code, result.err
        return result.json

    run("init")
    ids = run("import", log.name)["ids"]
    assert log.name in run("show", ids[0])["source"]
    for trace in ids[:2]:
        run("verdict", trace, "bad", "--note", "promet un remboursement à tort")
    run("distill", "--offline")
    project.add_pattern("will refund", id="FM-009")
    run("calibrate", "--write")
    run("queue")
    assert run("scan", log, "--only", "FM-009", code=1)["traces"] == 3
    assert run("gate", draft.name, code=1)["file"] == draft.name
    assert len(project.workspace.verdicts.load().records) == 2
    assert len(project.workspace.registry.load().all) == 2


def test_on_windows_a_write_waits_for_a_reader(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "in use")] * 2, os.replace

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", as_on_windows)
        patch.setattr(sys, "platform", "win32")
        files.write_atomic(tmp_path / "file", "new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@posix
def test_an_edit_keeps_the_permissions_of_the_file(shop):
    [pattern] = shop.workspace.registry.load().all
    pattern.path.chmod(0o660)
    shop.workspace.registry.update(pattern, {"action": "hold"})
    assert pattern.path.stat().st_mode & 0o777 == 0o660


@pytest.mark.parametrize(
    "body",
    [
        "## Description\n\n```\nnever closed\n",
        "## Description\n\n````\n```\n## Judge prompt\n```\n````\n",
    ],
)
@pytest.mark.parametrize("prompt", ["Is it rude?", "Does it print\n<<<<<<< HEAD\nto the user?"])
def test_a_section_reads_back_whatever_is_around_it_or_in_it(project, body, prompt):
    project.add_pattern("rude", body=body)
    registry = project.workspace.registry
    [before] = registry.load().all
    registry.update(before, sections={"Judge prompt": prompt})
    [after] = registry.load().all
    assert (before.judge_prompt, after.judge_prompt.split()) == ("", prompt.split())
    assert after.description == before.description


@pytest.mark.skipif(not yaml.__with_libyaml__, reason="only libyaml reads these tabs")
def test_a_pattern_with_tabs_can_be_edited(project):
    path = project.add_pattern("rude")
    project.write(path, path.read_text("utf-8").replace(": watching", ":\twatching\t# 🚲 mine"))
    registry = project.workspace.registry
    edited = registry.update(registry.load().all[0], {"checker": {"type": "rule", "pattern": "x"}})
    assert edited.checker == {"type": "rule", "pattern": "x"}
    assert "status:\twatching\t# 🚲 mine\n" in path.read_text("utf-8")


@pytest.mark.parametrize(
    ("settings", "says"),
    [
        ("pattern: '(?x)(?:ab){2 000 000}'", "too large"),
        ("pattern: '(?:a{1000}) {1000}'\n  flags: x", "too large"),
        ("pattern: '(?:a{1000})(?#note){1000}'", "too large"),
        ("pattern: '(?:a{1000}[])]){1000}'", "too large"),
        ("pattern: '(?:a{1000}[[:alpha:])]){1000}'", "too large"),
        ("pattern: a\n  flags: [i, m]", "must be letters"),
        ("pattern: a\n  role: 0x" + "f" * 5000, "checker.role"),
        ("pattern: a\n  role: 1" + ":59" * 400 + ".5", "checker.role"),
    ],
    ids=lambda value: value[:40],
)
def test_a_hostile_rule_is_refused_by_name(shop, settings, says):
    front = f"id: FM-002\nname: odd\nstatus: watching\nchecker:\n  type: rule\n  {settings}\n"
    shop.write(".antibody/registry/odd.md", f"---\n{front}---\n")
    result = shop.run("scan", "log.jsonl")
    assert result.code == 2
    assert "odd.md" in result.err
    assert says in result.err


def test_a_verdict_file_is_read_whatever_the_case_of_its_name(shop):
    shop.run("verdict", shop.trace, "ok", "--fm", "FM-001")
    [path] = shop.workspace.verdicts.files()
    path.rename(path.with_name("TESTER.JSONL"))
    assert shop.run("scan").code == 0
