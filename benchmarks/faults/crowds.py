"""Many writers and readers in one workspace at once."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from itertools import count
from pathlib import Path

from antibody.core.judgments import Judgments
from antibody.review.recording import record
from benchmarks.faults.children import Child, antibody, in_turn, wait_for_all
from benchmarks.faults.projects import EVERY, half_written, make_project, workspace_of, write_log


@dataclass
class Appended:
    by_processes: int  # Found afterwards, each once, among the verdicts that stand.
    by_server: int
    server_acknowledged: int
    faults: list[str]


def append_at_once(folder: Path, processes: int, each: int) -> Appended:
    """One reviewer, one file and a few traces, so that they collide as often as they can."""
    ids = make_project(folder, 30)

    def append(process: int) -> int:
        workspace = workspace_of(folder)
        for number in range(each):
            # Without `judgments`, each would first read the whole file, and seldom meet another.
            note = f"process {process} {number}"
            record(workspace, ids[number % len(ids)], "bad", note, judgments=Judgments([]))
        return 0

    command = [sys.executable, "-m", "antibody", "review", "--port", "0", "--no-open", "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=folder, **pipes) as server:
        try:
            address = json.loads(server.stdout.readline())
            statuses = [_post(address, ids[0], "server 0")]
            children = [Child(folder, partial(append, process)) for process in range(processes)]
            with ThreadPoolExecutor(1) as pool:
                waiting = pool.submit(wait_for_all, children)
                for number in count(1):
                    statuses.append(_post(address, ids[number % len(ids)], f"server {number}"))
                    if waiting.done():
                        break
        finally:
            server.kill()
    judgments = workspace_of(folder).verdicts.judgments()
    traces = workspace_of(folder).traces
    notes = [flag.note for each in ids for flag in judgments.overall(traces.get(each).ref).flags]
    faults = half_written(folder) + [ended.err for ended in waiting.result() if ended.code]
    faults += [f"the server answered {status}" for status in statuses if status != 200]
    return Appended(
        len({note for note in notes if note.startswith("process ")}),
        len({note for note in notes if note.startswith("server ")}),
        len(statuses),
        faults,
    )


def _post(address: dict[str, object], trace: str, note: str) -> int:
    body = json.dumps({"trace": trace, "verdict": "bad", "note": note})
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {address['token']}"}
    with closing(HTTPConnection("127.0.0.1", address["port"], timeout=180)) as connection:
        connection.request("POST", "/api/verdict", body, headers)
        return connection.getresponse().status


def scan_while_importing(folder: Path, size: int) -> list[str]:
    """Two scans and an import of overlapping logs, which all three write to the store."""
    make_project(folder, 30)
    logs = {name: range(start, start + size) for name, start in zip("abc", count(0, size // 4))}
    for name, numbers in logs.items():
        write_log(folder / f"{name}.jsonl", numbers)
    commands = [["scan", "a.jsonl"], ["scan", "b.jsonl"], ["import", "c.jsonl"]]
    *scans, imported = wait_for_all([Child(folder, partial(in_turn, [c])) for c in commands])
    scans.append(antibody(folder, "scan", "--all"))
    faults = half_written(folder)
    if imported.code or len(set(imported.answers[0]["ids"])) != size:
        faults.append(f"import exited {imported.code}: {imported.err}")
    for ended, numbers in zip(scans, (logs["a"], logs["b"], range(logs["c"].stop)), strict=True):
        report = ended.answers[0] if ended.answers else {"traces": 0, "results": []}
        found = ended.code, report["traces"], [len(each["hits"]) for each in report["results"]]
        expected = 1, len(numbers), [sum(number % EVERY == 0 for number in numbers)] * 3
        if found != expected:
            faults.append(f"a scan gave {found}, not {expected}: {ended.err}")
    return faults
