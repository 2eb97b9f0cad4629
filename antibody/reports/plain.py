"""Plain text that says why a run did not pass, for a test's failure message."""

from antibody.core.text import printable
from antibody.reports import wording
from antibody.scan.report import ScanReport


def render(report: ScanReport) -> str:
    lines = [wording.headline(report)]
    for pattern in report.patterns:
        if pattern.gating or pattern.incomplete:
            lines += ["", f"{pattern.label}: {' '.join(pattern.description.split())}".rstrip(": ")]
            lines += [f"  {wording.finding(pattern, hit)}" for hit in pattern.gating]
            lines += [f"  {wording.gap_text(gap)}" for gap in pattern.unchecked]
    return printable("\n".join([*lines, *report.problems]))
