"""`report` and `compare` as one HTML file for a reader with no network, and no antibody."""

import math
from collections.abc import Iterable, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element

from antibody.analysis.compare import PatternChange, RunComparison
from antibody.analysis.report import PatternRate, RateReport
from antibody.analysis.runs import Excerpt
from antibody.core.text import counted, listed, one_line, slug
from antibody.reports import findings
from antibody.reports.elements import Content, tag, whole_page
from antibody.stats.intervals import Interval

_MOST_SEGMENTS, _MOST_REMARKS = 12, 20
_LONGEST_TITLE = 80
_PATTERNS = (
    "A pattern is a kind of mistake that the team has seen in its AI's conversations. A checker "
    "looks for each, and a conversation in which it finds one is a hit. A hit that a person "
    "dismissed counts as no mistake. A conversation that could not be checked is left out of the "
    "rate. Kinds of mistake that nobody has described yet are not counted."
)
_RATES = (
    "The range after a rate, drawn as a thin line, is its 95% interval. A raw count takes the "
    "checker at its word. A corrected rate also uses people's verdicts on a random sample, to "
    "allow for the checker's own errors."
)
_SEGMENTS = (
    "A group stands out only if it differs from the rest by more than chance explains, allowing "
    "for how many groups and patterns were tried."
)
_CAUSE = "A mistake that goes with failure need not be its cause."
_CHANGES = (
    "A change is in percentage points, with the range in which the true change probably lies. It "
    "is worse or better only if that range leaves out zero. Unclear means that chance could "
    "explain it, and not that nothing changed. The ranges widen with the number of patterns, so "
    "that together they hold 95% of the time. Only a pattern marked watching can fail a build."
)


def report_page(report: RateReport) -> str:
    patterns = report.patterns
    scale = _scale(each.rate for each in patterns)
    source = listed(report.paths) if report.paths else "the stored conversations"
    body: list[Content] = [
        tag("p", findings.report_headline(report, "conversation"), class_="lead"),
        tag("p", findings.failures(report.against)) if report.against else None,
        tag("p", f"Reviewers flagged other mistakes. {findings.waiting(report)}")
        if report.undistilled
        else None,
        _remarks(report.problems, report.warnings),
    ]
    if patterns:
        head: list[Content] = ["Pattern", _axis("0", f"{scale:.0%}"), "Rate", "Found"]
        body += [
            tag("h2", "The commonest first"),
            _table(head, (_rate_row(each, scale) for each in patterns)),
        ]
    if detailed := [each for each in patterns if each.standing or each.gaps]:
        body += [tag("h2", "Each in turn"), *(_rate_section(report, each) for each in detailed)]
    where = f", only those where {listed(report.where)}" if report.where else ""
    method = [_PATTERNS, _RATES, _SEGMENTS * bool(report.by), _CAUSE * bool(report.against)]
    return _page("What goes wrong", f"From {source}{where}.", report.at, body, method)


def comparison_page(comparison: RunComparison) -> str:
    patterns = comparison.patterns
    scale = _scale(each.difference for each in patterns)
    body = [
        tag("p", findings.comparison_headline(comparison), class_="lead"),
        _remarks(comparison.problems, comparison.warnings),
    ]
    if patterns:
        head: list[Content] = ["Pattern", _axis("← rarer", "commoner →"), "Change"]
        body += [
            tag("h2", "What changed"),
            _table(head, (_change_row(each, scale) for each in patterns)),
        ]
    if detailed := [p for p in patterns if p.before.standing or p.after.standing or p.gaps]:
        body += [tag("h2", "Each in turn"), *map(_change_section, detailed)]
    about = findings.sides(comparison)
    return _page("Before and after", about, comparison.at, body, [_PATTERNS, _CHANGES])


def _rate_row(pattern: PatternRate, scale: float) -> list[Content]:
    basis = "corrected" if pattern.corrected else "raw count"
    left_out = findings.left_out(pattern.unchecked, pattern.outside)
    return [
        tag("span", _title(pattern), tag("small", pattern.id)),
        _bar(pattern.rate, scale),
        tag("span", findings.rate(pattern.rate), tag("small", basis) if pattern.rate else None),
        tag("span", findings.out_of(pattern), tag("small", left_out)),
    ]


def _rate_section(report: RateReport, pattern: PatternRate) -> Element:
    said = f"{findings.out_of(pattern)}. Rate: {findings.rate(pattern.rate)}"
    parts: list[Content] = [
        tag("p", f"{said}, {findings.basis(pattern)}." if pattern.rate else f"{said}."),
        *(
            tag("p", f"{gap.count:,} could not be checked: {one_line(gap.cause, 500)}")
            for gap in pattern.gaps[:3]
        ),
    ]
    if report.by and pattern.checked:
        shown = findings.notable(pattern.segments, _MOST_SEGMENTS)
        scale = _scale(each.rate for each in shown)
        rows = (
            [
                tag(
                    "span",
                    tag("bdi", findings.value_name(each.value)),
                    each.stands_out
                    and tag("strong", f" stands out: {each.stands_out}", class_=each.stands_out),
                ),
                _bar(each.rate, scale, each.stands_out or ""),
                findings.rate(each.rate),
                findings.out_of(each),
            ]
            for each in shown
        )
        head: list[Content] = [f"By {report.by}", _axis("0", f"{scale:.0%}"), "Raw rate", "Found"]
        parts += [
            _table(head, rows),
            tag("small", findings.unlisted(pattern, len(shown), report.by)),
        ]
    if (beside := pattern.against) and pattern.checked:
        kinds = {"With this mistake": beside.with_pattern, "Without it": beside.without}
        rows = (
            [words, _bar(each.rate, 1), findings.rate(each.rate), findings.failing(each)]
            for words, each in kinds.items()
        )
        parts.append(_table(["How often runs fail", _axis("0", "100%"), "Rate", "Failed"], rows))
    return _section(pattern, parts)


def _change_row(pattern: PatternChange, scale: float) -> list[Content]:
    verdict = tag("strong", pattern.change.capitalize(), class_=pattern.change)
    return [
        tag("span", _title(pattern), tag("small", f"{pattern.id}, {pattern.status}")),
        _span_about_zero(pattern.difference, scale, pattern.change),
        tag("span", verdict, f": {findings.points(pattern.difference)}"),
    ]


def _change_section(pattern: PatternChange) -> Element:
    sides = {"Before": pattern.before, "After": pattern.after}
    scale = _scale(each.rate for each in sides.values())
    rows = (
        [when, _bar(each.rate, scale), findings.side_rate(each)] for when, each in sides.items()
    )
    lines = [*findings.task_lines(pattern), *findings.gap_lines(pattern)]
    table = _table(["Run", _axis("0", f"{scale:.0%}"), "Rate"], rows)
    return _section(pattern, [table, *(tag("p", each) for each in lines)], ", from after")


def _section(pattern: PatternRate | PatternChange, parts: list[Content], when: str = "") -> Element:
    title, description = _title(pattern), one_line(pattern.description, 600)
    return tag(
        "section",
        tag("h3", title, " ", tag("span", pattern.id, class_="muted")),
        tag("p", description, dir="auto") if description not in ("", f"{title}.") else None,
        *parts,
        tag("small", f"For example{when}:", class_="examples") if pattern.examples else None,
        *(_quoted(each) for each in pattern.examples),
    )


def _title(pattern: PatternRate | PatternChange) -> str:
    """The name in words. Where it is a short description cut off, the whole of that."""
    whole = one_line(pattern.description, 600).removesuffix(".")
    if len(whole) <= _LONGEST_TITLE and slug(whole).startswith(f"{pattern.name}-"):
        return whole
    words = pattern.name.replace("-", " ")
    return words[:1].upper() + words[1:]


def _quoted(excerpt: Excerpt) -> Element:
    quote = tag("mark", excerpt.quote) if excerpt.before or excerpt.after else excerpt.quote
    words = tag("blockquote", excerpt.before, quote, excerpt.after, dir="auto")
    place = f"Message {excerpt.line} of conversation {excerpt.trace}. {excerpt.reason}"
    return tag("figure", words, tag("figcaption", place))


def _remarks(problems: Sequence[str], warnings: Sequence[str]) -> Element | None:
    remarks = [*(f"Could not check: {each}" for each in problems), *warnings]
    if len(remarks) > _MOST_REMARKS:
        remarks[_MOST_REMARKS:] = [f"And {counted(len(remarks) - _MOST_REMARKS, 'other')}."]
    lines = (tag("p", one_line(each, 600)) for each in remarks)
    return tag("div", *lines, class_="notice") if remarks else None


def _scale(intervals: Iterable[Interval | None]) -> float:
    """A round figure for the end of an axis that holds them all."""
    widest = max((max(each.high, -each.low) for each in intervals if each), default=0) or 1
    step = 0.1 if widest > 0.1 else 0.01
    return math.ceil(round(widest / step, 6)) * step


def _bar(rate: Interval | None, scale: float, tone: str = "") -> Element | None:
    if rate is None:
        return None
    value, low, high = (f"{each / scale:.2%}" for each in (rate.value, rate.low, rate.high))
    return _drawing(
        findings.rate(rate),
        tone,
        tag("rect", class_="track", width="100%", height="16"),
        tag("rect", class_="bar", width=value, height="16"),
        tag("line", class_="range", x1=low, x2=high, y1="8", y2="8"),
    )


def _span_about_zero(change: Interval | None, scale: float, tone: str) -> Element | None:
    if change is None:
        return None
    ends = (change.value, change.low, change.high)
    value, low, high = (f"{0.5 + each / scale / 2:.2%}" for each in ends)
    return _drawing(
        findings.points(change),
        tone,
        tag("line", class_="zero", x1="50%", x2="50%", y1="-18", y2="34"),
        tag("line", class_="range", x1=low, x2=high, y1="8", y2="8"),
        tag("circle", class_="dot", cx=value, cy="8", r="5"),
    )


def _drawing(label: str, tone: str, *shapes: Element) -> Element:
    return tag("svg", *shapes, class_=tone, role="img", aria_label=label)


def _axis(start: str, end: str) -> Element:
    return tag("span", tag("span", start), tag("span", end), class_="ends")


def _table(head: Sequence[Content], rows: Iterable[Sequence[Content]]) -> Element:
    titles = (tag("th", each, class_="chart" * isinstance(each, Element)) for each in head)
    lines = (
        tag("tr", tag("th", first, scope="row"), *(tag("td", each) for each in others))
        for first, *others in rows
    )
    return tag("table", tag("thead", tag("tr", *titles)), tag("tbody", *lines))


def _page(title: str, about: str, at: str, body: Sequence[Content], method: list[str]) -> str:
    main = tag(
        "main",
        tag("h1", title),
        tag("p", f"{about} Made by antibody on {at[:10]}.", class_="muted"),
        *body,
        tag("h2", "How to read this"),
        *(tag("p", each, class_="method") for each in method if each),
    )
    return whole_page(title, files(__package__) / "document.css", main)
