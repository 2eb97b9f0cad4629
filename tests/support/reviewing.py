"""Stores and verdicts in bulk, for tests of review and calibration."""

from antibody.core.clock import unique_timestamp
from antibody.core.trace import Message, new_trace
from antibody.core.verdict import Verdict


def add_replies(project, reply, count, meta=None):
    """Store conversations that differ only in their question, and return their ids."""
    traces = [
        new_trace([Message("user", f"question {n}"), Message("assistant", reply)], "test", meta)
        for n in range(count)
    ]
    return [stored.id for stored in project.workspace.traces.add(traces)]


def judge(project, ids, label, fm="FM-001", by="tester", note="", **fields):
    verdicts = [
        Verdict(trace=each, verdict=label, note=note, fm=fm, by=by, at=unique_timestamp(), **fields)
        for each in ids
    ]
    project.workspace.verdicts.append(*verdicts)


def queue(project, *arguments, **keywords):
    return project.run("queue", "--json", *arguments, **keywords).json["items"]
