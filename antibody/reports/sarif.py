"""SARIF 2.1.0, as GitHub code scanning reads it."""

import json
import re
from hashlib import sha256
from typing import Any
from urllib.parse import quote

from antibody.core.text import one_line, printable
from antibody.core.version import VERSION
from antibody.reports import wording
from antibody.reports.locations import Repository
from antibody.scan.report import HitReport, PatternReport, ScanReport

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_MOST_RESULTS = 5000  # GitHub keeps no more.


def render(report: ScanReport) -> str:
    repository = Repository()
    patterns = report.patterns
    ids = [each.id for each in patterns]
    rule_ids = [p.id if ids.count(p.id) == 1 else f"{p.id}-{p.uid}" for p in patterns]
    hits = [
        (rule_id, pattern, hit)
        for rule_id, pattern in zip(rule_ids, patterns, strict=True)
        for hit in pattern.hits
        if wording.needs_attention(hit)
    ]
    hits.sort(key=lambda each: not each[2].gates)
    notifications = [_notification("error", problem) for problem in report.problems]
    notifications += [
        _notification("error" if p.incomplete else "warning", f"{p.label}: {wording.gap_text(gap)}")
        for p in patterns
        for gap in p.unchecked[:20]
    ]
    if len(hits) > _MOST_RESULTS:
        left_out = f"{len(hits) - _MOST_RESULTS:,} more hits are left out of this file."
        notifications.append(_notification("warning", left_out))
    rules = [_rule(*pair) for pair in zip(rule_ids, patterns, strict=True)]
    run = {
        "tool": {"driver": {"name": "antibody", "version": VERSION, "rules": rules}},
        "invocations": [
            {
                "executionSuccessful": all(each["level"] != "error" for each in notifications),
                "exitCode": report.exit_code,
                "toolExecutionNotifications": notifications,
            }
        ],
        "results": [_result(*each, repository) for each in hits[:_MOST_RESULTS]],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(rule_id: str, pattern: PatternReport) -> dict[str, Any]:
    description = _text(one_line(pattern.description or pattern.name, 500))
    return {
        "id": rule_id,
        "name": pattern.name,
        "shortDescription": _text(one_line(pattern.name, 500)),
        "fullDescription": description,
        "help": description,
    }


def _result(
    rule_id: str, pattern: PatternReport, hit: HitReport, repository: Repository
) -> dict[str, Any]:
    file, line = repository.of_source(hit.source) or (repository.of_pattern(pattern.path), 1)
    identity = f"{pattern.uid or pattern.id} {hit.trace} {hit.line}"
    message = f"{pattern.name}: {wording.finding(pattern, hit)}"
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2}
    return {
        "ruleId": rule_id,
        "level": "error" if hit.gates else "note",
        "message": _text(message),
        "locations": [
            {
                "physicalLocation": {
                    "artifactLocation": {"uri": quote(file, errors="replace")},
                    "region": region,
                }
            }
        ],
        "partialFingerprints": {
            "primaryLocationLineHash": sha256(identity.encode()).hexdigest()[:16] + ":1"
        },
    }


def _notification(level: str, message: str) -> dict[str, Any]:
    return {"level": level, "message": _text(message)}


def _text(message: str) -> dict[str, str]:
    """In SARIF, square brackets make a link and braces a placeholder."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", printable(message))
    return {"text": escaped.replace("{", "{{").replace("}", "}}")}
