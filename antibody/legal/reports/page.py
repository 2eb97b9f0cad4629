"""A cite-check as one HTML file, which needs no network and runs no script."""

from collections.abc import Iterable
from importlib.resources import files
from xml.etree.ElementTree import Element

from antibody.core.text import one_line
from antibody.gate.decision import Decision, GateFinding, GateResult
from antibody.gate.submitting import GatedFile
from antibody.legal.authorities import (
    LABELS,
    PARTS,
    AuthorityProblem,
    AuthorityRow,
    existence,
    on_pages,
    quotation_summary,
    rows_of,
    tally,
)
from antibody.reports.elements import Content, tag, whole_page
from antibody.workspace.workspace import Workspace

_HEADLINES = {
    Decision.APPROVE: "Approved: no open finding",
    Decision.HOLD_FOR_REVIEW: "Held: a person must check what is marked",
    Decision.BLOCK: "Blocked: correct what is marked",
}
_ANSWERS = {"right": "right", "wrong": "wrong", "not_checked": "not checked", "not_given": "–"}


def write(gated: list[GatedFile], workspace: Workspace) -> bytes:
    """For `gate --html`."""
    return report({each.source: each.result for each in gated}).encode()


def report(results: dict[str, GateResult]) -> str:
    main = tag("main", *(_section(name, result) for name, result in results.items()))
    return whole_page(f"Cite-check of {', '.join(results)}", files(__package__) / "page.css", main)


def _section(name: str, result: GateResult) -> Element:
    rows = rows_of(result)
    folded = {key for row in rows for problem in row.problems for key in problem.findings}
    others = [each for each in result.findings if each.id not in folded]
    return tag(
        "section",
        tag("h1", name),
        tag("p", _HEADLINES[result.decision], class_=f"decision {LABELS[result.decision]}"),
        tag("p", tally(rows) if rows else "No case was found to be cited."),
        *_listing("Findings that are not about one authority", map(_finding, others)),
        _table(rows) if rows else "",
        *_listing("Released by a person", (_finding(each) for each in result.dismissed)),
        *_listing("What was not checked", result.notes),
        tag("p", f"Audit log: {', '.join(result.audit)}", class_="quiet"),
    )


def _table(rows: list[AuthorityRow]) -> Element:
    titles = ("Authority", "Exists", *map(str.title, PARTS), "Quotations", "Pages")
    head = tag("thead", tag("tr", *(tag("th", each, scope="col") for each in titles)))
    table = tag("table", tag("caption", "Authorities, worst first"), head, *map(_row, rows))
    return tag("div", table, class_="wide", tabindex="0")


def _row(row: AuthorityRow) -> Element:
    label = LABELS[row.decision]
    is_link = (row.url or "").lower().startswith(("http://", "https://"))
    name = tag("a", row.citation, href=row.url or "") if is_link else row.citation
    cells = tag(
        "tr",
        tag("th", tag("span", label, class_=f"badge {label}"), " ", name, scope="row"),
        tag("td", existence(row)),
        *(tag("td", _ANSWERS[row.checks[part]], class_=row.checks[part]) for part in PARTS),
        tag("td", quotation_summary(row) if row.quotations else "–"),
        tag("td", ", ".join(map(str, row.pages)) or "–"),
    )
    listed = tag("ul", *(tag("li", _problem(each)) for each in row.problems))
    problems = tag("tr", tag("td", listed, colspan=str(len(PARTS) + 4))) if row.problems else ""
    return tag("tbody", cells, problems)


def _problem(problem: AuthorityProblem) -> Element:
    state = {"open": "", "advice": "Advice: ", "released": "Released: "}[problem.state]
    return tag(
        "span",
        state,
        tag("q", problem.quote) if problem.quote else "",
        f" {problem.reason} ",
        tag("strong", f"Fix: {problem.fix} ") if problem.fix else "",
        tag("span", " ".join([on_pages(problem.pages), *problem.findings]), class_="quiet"),
    )


def _finding(finding: GateFinding) -> Element:
    release = finding.release
    return tag(
        "span",
        tag("q", one_line(finding.quote, 300)) if finding.quote else "",
        f" {finding.reason} ",
        tag("strong", f"{release.by}, {release.at}: {release.reason} ") if release else "",
        tag("strong", f"Fix: {finding.fix} ") if finding.fix and not release else "",
        tag("span", finding.id or "", class_="quiet"),
    )


def _listing(title: str, items: Iterable[Content]) -> list[Element]:
    listed = [tag("li", each) for each in items]
    return [tag("h2", title), tag("ul", *listed)] if listed else []
