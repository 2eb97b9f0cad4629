"""antibody calibrate"""

from typing import TYPE_CHECKING, Annotated

import typer

from antibody.cli import options, output
from antibody.cli.output import Styled
from antibody.core.text import counted, one_line

if TYPE_CHECKING:
    from antibody.calibrate.job import CalibratedPattern
    from antibody.calibrate.report import Agreement, Mistake, Report

_LEFT_OUT = {
    "example": "that it was made from",
    "overall": "marked fine without being asked about it",
    "picked": "not drawn at random",
    "earlier_checker": "drawn for an earlier checker",
    "draft": "never sent",
    "disputed": "disputed",
}


def command(
    fm: Annotated[
        str | None, typer.Option("--fm", metavar="ID", help="One pattern, by id or name.")
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Save the scores in each pattern's file.")
    ] = False,
    max_cost: options.MaxCost = None,
    as_json: options.Json = False,
    workspace: options.WorkspacePath = None,
) -> None:
    """Measure each checker against your verdicts. This never changes a pattern's status."""
    from antibody.calibrate.job import calibrate
    from antibody.core.spending import Spending

    spending = Spending(max_usd=max_cost, announce=output.note)
    with output.progress("Checking") as progress:
        result = calibrate(
            options.open_workspace(workspace),
            fm,
            write=write,
            spending=spending,
            parallel=True,
            progress=progress,
        )
    if as_json:
        output.emit([row.to_json() for row in result.rows])
    else:
        for row in result.rows:
            _show(row)
        if result.reviewers.shared:
            output.say(f"On overall verdicts, reviewers {_agreement(result.reviewers)}.\n")
        if not result.rows:
            output.say("There is no calibrating or watching pattern to measure.")
    for notice in spending.notices:
        output.note(notice)
    for warning in [*result.warnings, *(w for row in result.rows for w in row.report.warnings)]:
        output.warn(warning)
    output.next_step(_next_step(result.rows), as_json)


def _show(row: "CalibratedPattern") -> None:
    report = row.report
    output.say(Styled(f"{report.id} {report.name}", "bold"), Styled(f"  {report.status}", "dim"))
    output.say(f"  {report.summary}")
    if report.checked:
        _show_figures(report)
    if report.unchecked and report.counts.labels:
        _line("Unchecked", f"{counted(report.unchecked, 'trace')}: {report.unchecked_cause}")
    if row.unusable and report.counts.labels:
        _line("Unusable", f"{counted(row.unusable, 'labelled trace')} absent or unchecked here")
    if report.reviewers.shared:
        _line("Reviewers", _agreement(report.reviewers))
    _show_mistakes("False alarms", report.false_alarms)
    _show_mistakes("Misses", report.misses)
    if report.disputes:
        output.say(Styled("  Disputed, and left out", "yellow"))
    for dispute in report.disputes:
        sides = ", ".join(f"{one_line(each.by)}: {each.verdict}" for each in dispute.verdicts)
        output.say("    ", Styled(dispute.trace, "cyan"), f"  {sides}")
    if report.suggestion.status == "watching":
        verdict = "It has earned `watching`" if report.status == "watching" else "Ready to watch"
        output.say(Styled(f"  {verdict}: {report.suggestion.why}.", "green"))
    for sentence in (*report.needs, row.note, "Scores saved." if row.written else None):
        if sentence:
            output.say(f"  {sentence}")
    output.say()


def _show_figures(report: "Report") -> None:
    from antibody.calibrate.advice import percent, with_range
    from antibody.calibrate.scores import plain_scores

    counts, estimate = report.counts, report.estimate
    figures = {
        "Precision": (estimate.precision, "of its hits are real"),
        "Recall (TPR)": (estimate.tpr, "of real mistakes are caught"),
        "TNR": (estimate.tnr, "of fine traces pass"),
        "Failure rate": (estimate.rate, "of traces really have the mistake"),
    }
    lines = {
        name: f"{with_range(interval)} {meaning}" if interval else "not known yet"
        for name, (interval, meaning) in figures.items()
    }
    if report.every_hit_labelled and (on_hits := counts.caught + counts.false_alarms):
        ahead = with_range(estimate.precision) if estimate.precision else "not known yet"
        lines["Precision"] = f"{percent(counts.caught / on_hits)} here; on new traces, {ahead}"
    for name, text in lines.items():
        _line(name, text)
    _line("Hits", f"{report.hits:,} of {counted(report.checked, 'trace')}")
    drawn = f"{counted(report.hit_labels, 'answer')} on hits"
    _line("Based on", f"{drawn} and {counted(report.pass_labels, 'spot check')}")
    if left_out := report.left_out:
        reasons = [
            f"{counted(left_out[use], 'trace')} {text}"
            for use, text in _LEFT_OUT.items()
            if use in left_out
        ]
        _line("Left out", "; ".join(reasons))
    if counts.labels:
        plain = plain_scores(counts)
        ratios = {"agreement": plain["agreement"], "TPR": plain["tpr"], "TNR": plain["tnr"]}
        known = (f"{name} {percent(share)}" for name, share in ratios.items() if share is not None)
        _line(
            "All labels",
            f"{counts.caught} caught, {counted(counts.false_alarms, 'false alarm')}, "
            f"{counts.missed} missed, {counts.passed} rightly passed ({', '.join(known)})",
        )
        tpr = plain["tpr"]
        if estimate.tpr and tpr is not None and percent(tpr) != percent(estimate.tpr.value):
            _line("", "These labels are no random sample: for all traces, go by the figures above.")


def _line(name: str, text: str) -> None:
    output.say(Styled(f"  {name:<14}", "dim"), text)


def _show_mistakes(title: str, mistakes: "tuple[Mistake, ...]") -> None:
    if mistakes:
        output.say(Styled(f"  {title}", "yellow"))
    for each in mistakes:
        found = each.finding
        quote = f'  message {found.line}: "{one_line(found.quote, 100)}"' if found else ""
        note = f"  {one_line(each.note, 80)}" if each.note else ""
        output.say("    ", Styled(each.trace, "cyan"), quote, Styled(note, "dim"))


def _agreement(reviewers: "Agreement") -> str:
    kappa = "" if reviewers.kappa is None else f" (kappa {reviewers.kappa:.2f})"
    return f"agree on {reviewers.agreed} of {counted(reviewers.shared, 'shared trace')}{kappa}"


def _next_step(rows: "list[CalibratedPattern]") -> str:
    if not rows:
        return "flag some conversations in `antibody review`, then run `antibody distill`."
    reports = [row.report for row in rows]
    for row in rows:
        report = row.report
        if report.suggestion.status == "watching" and report.status != "watching":
            return f"run `antibody patterns promote {report.id}`, and commit its file."
    if weak := next((each for each in reports if each.refine), None):
        return f"run `antibody distill --refine {weak.id}`, or edit its checker."
    if wanting := next((each for each in reports if each.needs), None):
        if wanting.every_hit_labelled and wanting.status == wanting.suggestion.status != "watching":
            return f"import more logs, or `antibody patterns promote {wanting.id} --reason TEXT`."
        return (
            "answer the questions in `antibody review`, "
            f"or list them with `antibody queue --fm {wanting.id}`."
        )
    if not any(each.checked for each in reports):
        return "run `antibody status`, to see what is missing."
    return "run `antibody scan`."
