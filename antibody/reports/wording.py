"""The sentences that every form of a report shares. They hold raw text: escape them."""

from antibody.calibrate.advice import percent
from antibody.core.text import counted, one_line
from antibody.scan.report import (
    CAME_BACK,
    CLEAN,
    CaseReport,
    Cost,
    Gap,
    HitReport,
    PatternReport,
    ScanReport,
)


def headline(report: ScanReport) -> str:
    traces = counted(report.traces, "run" if report.cases else "trace")
    if report.sample:
        traces = f"a sample of {traces}"
    if report.exit_code == CAME_BACK:
        failing = [each for each in report.results if each.gating]
        hits = counted(sum(len(each.gating) for each in failing), "hit")
        return f"{counted(len(failing), 'known mistake')} came back: {hits} in {traces}."
    if report.exit_code != CLEAN:
        return "Could not check everything, so this is not a pass."
    if report.empty:
        return report.empty
    if report.estimate:
        return (
            f"Dry run over {traces}, with nothing checked. It would take {cost(report.estimate)}."
        )
    if not (watching := sum(each.status == "watching" for each in report.patterns)):
        return f"Scanned {traces}. No pattern is watching yet, so none could fail this run."
    return f"No known mistake came back in {traces}, by {counted(watching, 'watching pattern')}."


def state(hit: HitReport) -> str:
    return "draft" if hit.draft else hit.state


def needs_attention(hit: HitReport) -> bool:
    return hit.gates or state(hit) == "new"


def tally(pattern: PatternReport, traces: int) -> str:
    if not traces:
        return "nothing checked"
    states = [state(hit) for hit in pattern.hits]
    kinds = [
        f"{states.count(s):,} {s}" for s in ("new", "known", "dismissed", "draft") if s in states
    ]
    text = f"{counted(len(states), 'hit')} ({', '.join(kinds)})"
    gaps = [f"{pattern.errors:,} unchecked"] if pattern.errors else []
    return ", ".join([text, *gaps] if states else gaps) or "no hits"


def change(pattern: PatternReport, traces: int) -> str | None:
    if pattern.previous_hits is None or pattern.errors:
        return None
    checked, before = traces - pattern.outside, pattern.previous_traces or 0
    if not checked or not before:
        return None
    if checked == before:
        difference = pattern.traces_hit - pattern.previous_hits
        return f"{f'{difference:+,}' if difference else 'no change'} since the last scan"
    # A larger scan has more hits, and is no worse for that.
    now, then = percent(pattern.traces_hit / checked), percent(pattern.previous_hits / before)
    return f"{now} of traces; the last scan had {then} of {before:,}"


def evidence(hit: HitReport) -> str:
    place = f"{hit.trace} message {hit.line}"
    quote = f': "{one_line(hit.quote, 300)}"' if hit.quote else ""
    # Whoever reads a build's output has the log, but not that machine's store.
    is_in_a_log = hit.source.rpartition(":")[2].isdigit()
    source = f" ({one_line(hit.source, 200)})" if is_in_a_log else ""
    return f"{place}{quote}{source}"


def explanation(pattern: PatternReport, hit: HitReport) -> str:
    """What the quote alone does not say. A rule's reason is only its regex."""
    parts = [hit.reason if pattern.explains_hits else "", f"Fix: {hit.fix}" if hit.fix else ""]
    return one_line(" ".join(parts), 500)


def finding(pattern: PatternReport, hit: HitReport) -> str:
    return f"{evidence(hit)} {explanation(pattern, hit)}".rstrip()


def case_result(case: CaseReport) -> str:
    named = f" ({', '.join(case.patterns)})" if case.patterns else ""
    gaps = f", {case.unchecked:,} unchecked" if case.unchecked else ""
    return f"came back in {case.came_back:,} of {counted(case.runs, 'run')}{named}{gaps}"


def gap_text(gap: Gap) -> str:
    named = ", ".join(gap.traces[:3]) + (", …" if gap.count > 3 else "")
    return f"{counted(gap.count, 'trace')} unchecked ({named}): {one_line(gap.cause, 500)}"


def cost(usage: Cost) -> str:
    price = (
        "cost unknown (no price is set for the model)" if usage.usd is None else f"${usage.usd:.4f}"
    )
    return (
        f"{counted(usage.calls, 'model call')}, {counted(usage.cache_hits, 'cache hit')}, {price}"
    )


def most_urgent_first(pattern: PatternReport) -> list[HitReport]:
    return sorted(pattern.hits, key=lambda hit: (not hit.gates, state(hit) != "new"))
