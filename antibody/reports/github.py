"""Annotations for GitHub Actions: one for each pattern, since a step shows only ten of a kind."""

from antibody.core.text import printable
from antibody.reports import wording
from antibody.reports.locations import Repository
from antibody.scan.report import ScanReport

_HITS_QUOTED = 3


def annotations(report: ScanReport) -> list[str]:
    repository = Repository()
    commands = []
    for pattern in report.patterns:
        hits = pattern.gating or list(filter(wording.needs_attention, pattern.hits))
        if not hits and not pattern.unchecked:
            continue
        level = "error" if pattern.gating or pattern.incomplete else "notice"
        lines = [wording.tally(pattern, report.traces), *map(wording.evidence, hits[:_HITS_QUOTED])]
        lines += map(wording.gap_text, pattern.unchecked[:1])
        file = repository.of_pattern(pattern.path)
        commands.append(_command(level, lines, file=file, line="1", title=pattern.label))
    if report.problems:
        commands.append(_command("error", report.problems[:10], title="antibody could not check"))
    return commands


def _command(level: str, lines: list[str], **properties: str) -> str:
    listed = ",".join(
        f"{name}={_escape(value).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    message = _escape("\n".join(lines))
    return f"::{level} {listed}::{message}"


def _escape(text: str) -> str:
    return printable(text).replace("%", "%25").replace("\n", "%0A").replace("##[", "\\x23#[")
