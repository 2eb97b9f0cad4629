"""`antibody serve` on loopback under concurrent clients: errors, and the audit log's count."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from antibody.workspace.workspace import Workspace
from benchmarks.gate import chat_replies, summary, watch_rules

KNOWN_BAD = "This one is a slam dunk."


@dataclass
class Tally:
    decisions: dict[str, str] = field(default_factory=dict)  # By audit id.
    times: list[float] = field(default_factory=list)
    errors: Counter[str] = field(default_factory=Counter)


def client(number: int, port: int, replies: list[str], until: float) -> Tally:
    tally = Tally()
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        for turn in count():
            if time.monotonic() >= until:
                break
            is_bad = turn % 10 == 0
            text = f"{replies[(number + turn) % len(replies)]} ({number}.{turn})"
            body = json.dumps({"text": f"{text} {KNOWN_BAD}" if is_bad else text})
            started = time.perf_counter()
            try:
                connection.request("POST", "/v1/gate", body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                result = json.loads(response.read())
            except (OSError, HTTPException, ValueError) as error:
                tally.errors[type(error).__name__] += 1
                break
            tally.times.append(1000 * (time.perf_counter() - started))
            if response.status != 200:
                tally.errors[f"HTTP {response.status}"] += 1
                continue
            if is_bad and result["decision"] != "BLOCK":
                tally.errors["a bad reply was not blocked"] += 1
            tally.errors.update(
                each["reason"] for each in result["findings"] if each["kind"] != "hit"
            )
            tally.errors.update(result["notes"])
            tally.decisions |= dict.fromkeys(result["audit"], result["decision"])
    return tally


def load(workspace: Workspace, replies: list[str], clients: int, seconds: float) -> list[Tally]:
    command = [sys.executable, "-m", "antibody", "serve", "--port", "0", "--json"]
    with subprocess.Popen(
        [*command, "--workspace", workspace.root], stdout=subprocess.PIPE
    ) as server:
        try:
            port = urlsplit(json.loads(server.stdout.readline())["url"]).port
            until = time.monotonic() + seconds
            with ThreadPoolExecutor(clients) as pool:
                return list(pool.map(lambda n: client(n, port, replies, until), range(clients)))
        finally:
            server.kill()  # Without warning: every answer given must already be on disk.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--clients", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        watch_rules(workspace, options.data)
        tallies = load(workspace, chat_replies(options.data, 200), options.clients, options.seconds)
        logged: Counter[tuple[str, str]] = Counter()
        for path in (workspace.root / "audit").glob("*.jsonl"):
            with path.open("rb") as lines:
                logged.update((line["id"], line["decision"]) for line in map(json.loads, lines))
    answered = Counter(pair for tally in tallies for pair in tally.decisions.items())
    times = [each for tally in tallies for each in tally.times]
    errors = sum((tally.errors for tally in tallies), Counter())
    unmatched = (logged - answered).total() + (answered - logged).total()
    print(f"{options.clients} clients for {options.seconds:g} s, 5 KB replies, 50 rules")
    print(f"  {len(times) / options.seconds:.0f} decisions a second; {summary(times)}")
    print(f"  errors: {errors.total()}  (target 0)", *errors)
    print(f"  {answered.total()} decisions, {logged.total()} audit lines")
    print(f"  without their one matching line: {unmatched}  (target 0)")
    sys.exit(1 if errors or unmatched else 0)


if __name__ == "__main__":
    main()
