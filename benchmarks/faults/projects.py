"""Made-up projects to break, and what a workspace holds afterwards."""

import json
from pathlib import Path

from antibody.core.errors import AntibodyError
from antibody.core.pattern import Pattern
from antibody.workspace.workspace import Workspace
from benchmarks.faults.children import Child, antibody, in_turn

MISTAKES = {
    "promised a refund": "I will refund your money in full right away.",
    "blamed the customer": "That is entirely your own fault for ordering late.",
    "leaked a staff code": "Use our secret staff discount code at the checkout.",
}
FINE = "Let me look up the order before we decide anything."
BAD = MISTAKES["promised a refund"]
EVERY = 10  # Each mistake is in one conversation of this many.


def write_log(path: Path, numbers: range) -> None:
    replies = [*MISTAKES.values(), *[FINE] * (EVERY - len(MISTAKES))]
    with path.open("w", encoding="utf-8") as file:
        for number in numbers:
            messages = [
                {"role": "user", "content": f"Where is order {number}?"},
                {"role": "assistant", "content": replies[number % EVERY]},
            ]
            file.write(json.dumps({"messages": messages}) + "\n")


def workspace_of(folder: Path) -> Workspace:
    return Workspace(folder / ".antibody")


def make_project(folder: Path, traces: int) -> list[str]:
    """Traces, flags of two mistakes, and watching rules for a third. Returns the traces' ids."""
    folder.mkdir(exist_ok=True)
    write_log(folder / "old.jsonl", range(traces))
    (folder / "bad.txt").write_text(BAD, encoding="utf-8")
    (folder / "fine.txt").write_text(FINE, encoding="utf-8")
    assert antibody(folder, "init").code == 0
    ids: list[str] = antibody(folder, "import", "old.jsonl").answers[0]["ids"]
    for regex in ("will refund", "money in full", "right away"):
        checker = {"type": "rule", "role": "assistant", "pattern": regex}
        draft = Pattern(id="", name=regex.replace(" ", "-"), status="watching", checker=checker)
        workspace_of(folder).registry.create(draft)
    commands = [["verdict", ids[0], "bad", "--fm", f"FM-00{n}"] for n in (1, 2, 3)]
    for kind, note in list(enumerate(MISTAKES))[1:]:
        commands += [["verdict", each, "bad", "--note", note] for each in ids[kind::EVERY][:3]]
    assert Child(folder, lambda: in_turn(commands)).wait().code == 0
    return ids


def half_written(folder: Path) -> list[str]:
    workspace = workspace_of(folder)
    faults = [*workspace.registry.load().problems, *map(str, workspace.verdicts.load().bad_lines)]
    for identifier in workspace.traces.ids():
        try:
            workspace.traces.get(identifier)
        except AntibodyError as error:
            faults.append(str(error))
    texts = [(path, path.read_bytes()) for path in workspace.root.glob("scans/*.json")]
    for path in workspace.root.glob("audit/*.jsonl"):
        texts += [(path, line) for line in path.read_bytes().splitlines()]
    for path, text in texts:
        try:
            json.loads(text)
        except ValueError:
            faults.append(f"{path} holds incomplete JSON")
    return faults


def records(folder: Path) -> set[str]:
    """A name for each trace, pattern, verdict and gate decision on disk."""
    workspace = workspace_of(folder)
    audit = b"".join(path.read_bytes() for path in workspace.root.glob("audit/*.jsonl"))
    return {
        *workspace.traces.ids(),
        *(pattern.id for pattern in workspace.registry.load().all),
        *(f"{each.trace} {each.at}" for each in workspace.verdicts.judgments().verdicts),
        *(json.loads(line)["id"] for line in audit.splitlines() if line.endswith(b"}")),
    }


def acknowledged(answers: list[object]) -> set[str]:
    """The records that a command's JSON says are saved."""
    names: set[str] = set()
    for answer in answers:
        if isinstance(answer, dict):
            names.update(answer.get("ids", ()), answer.get("audit", ()))
            names.update(each["id"] for each in answer.get("proposed", ()))
            if "verdict" in answer:
                names.add(f"{answer['trace']} {answer['at']}")
    return names
