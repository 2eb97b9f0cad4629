"""What `antibody distill` prints."""

import re
from dataclasses import replace

from antibody.checkers.table import describe
from antibody.cli import output
from antibody.cli.output import Styled, say
from antibody.core.spending import Spending
from antibody.core.text import counted
from antibody.distill.refine import is_stopgap
from antibody.distill.results import Backtest, Distilled, DraftedPattern, Joined, Refinement

_SPACE = re.compile(r"\s+")


def show_distilled(result: Distilled, spending: Spending, as_json: bool) -> None:
    for notice in (*spending.notices, *result.notices):
        output.warn(notice)
    usage = spending.usage
    usd = None if usage.unpriced_calls else usage.usd
    if as_json:
        output.emit(result.to_json() | {"usage": {"calls": usage.calls, "usd": usd}})
    else:
        for draft in result.proposed:
            _show_draft(draft)
        for joined in result.joined:
            _show_joined(joined, result.dry_run)
        if result.note:
            say(result.note)
        if usage.calls:
            cost = "" if usd is None else f", about ${usd:.2f}"
            say(Styled(f"{counted(usage.calls, 'model call')}{cost}.", "dim"))
    output.next_step(_after_distilling(result), as_json)


def show_refinement(result: Refinement, as_json: bool) -> None:
    for notice in result.notices:
        output.warn(notice)
    if as_json:
        output.emit(result.to_json())
    else:
        say(Styled(result.old.label, "bold"))
        if result.new:
            for title, pattern, backtest in (
                ("old", result.old, result.old_backtest),
                ("new", result.new, result.new_backtest),
            ):
                _row(title, Styled(describe(pattern), "cyan"))
                if backtest:
                    _row("", _counts(backtest))
        if result.guidance:
            _row("add", "to its judge prompt:")
            for line in result.guidance.splitlines():
                _row("", line)
        if trial := result.trial:
            labels = counted(trial.bad + trial.ok, "label")
            _row("trial", f"on {labels}, with the new ones left out of the fitting:")
            for title, score in (("old", trial.old), ("new", trial.new)):
                caught, false = f"{score.caught} of {trial.bad}", f"{score.false} of {trial.ok}"
                _row("", f"{title} caught {caught} mistakes, and hit {false} fine traces")
        say(result.why)
    output.next_step(_after_refining(result), as_json)


def _show_draft(draft: DraftedPattern) -> None:
    pattern = draft.pattern
    say(Styled(pattern.label, "bold"), f"  from {counted(len(pattern.examples), 'flag')}")
    _row(pattern.checker_type, Styled(sentence := describe(pattern), "cyan"))
    if (source := str(pattern.checker.get("pattern", ""))) not in sentence:
        _row("regex", source)
    if pattern.runner_up:
        _row("or else", describe(replace(pattern, checker=pattern.runner_up)))
        _row("", "That fits as well. Review will ask about runs on which the two differ.")
    _row("why", draft.why)
    if draft.backtest:
        _row("backtest", _counts(draft.backtest))
        for sample in draft.backtest.samples:
            before, after = (_SPACE.sub(" ", each) for each in (sample.before, sample.after))
            quote = Styled(_SPACE.sub(" ", sample.quote)[:200], "bold")
            _row(
                "", Styled(f"{sample.trace} #{sample.line}  ", "dim"), before.lstrip(), quote, after
            )
    for warning in draft.warnings:
        _row("warning", Styled(warning, "yellow"))
    if pattern.path:
        _row("file", output.short_path(pattern.path))
    say()


def _show_joined(joined: Joined, dry_run: bool) -> None:
    flags = counted(len(joined.examples), "flag")
    missed = f" Its checker misses {joined.missed}." if joined.missed else ""
    if joined.learnable:
        missed += " `--refine` can now give it a checker that needs no model."
    say(f"{flags} {'would join' if dry_run else 'joined'} {joined.pattern.label}.{missed}")


def _row(title: str, *parts: str | Styled) -> None:
    say(Styled(f"  {title:9}", "dim"), *parts)


def _counts(backtest: Backtest) -> str:
    fine = f"hits {backtest.fine_hit} of {counted(backtest.fine, 'fine trace')}"
    parts = [
        f"catches {backtest.flags_caught} of {counted(backtest.flags, 'flag')}",
        fine if backtest.fine else "no fine traces to try",
        f"{counted(backtest.new_matches, 'new match', 'new matches')} "
        f"in {counted(backtest.others, 'other trace')}",
    ]
    if backtest.unchecked:
        parts.append(f"{backtest.unchecked:,} could not be checked")
    return "; ".join(parts)


def _after_distilling(result: Distilled) -> str:
    if result.note:
        return "flag conversations in `antibody review`."
    if result.dry_run:
        return "nothing was written. Run it again without --dry-run to keep this."
    if any(draft.backtest for draft in result.proposed):
        return "read the files, which will go into git. Then confirm the hits in `antibody review`."
    if judge := next((each.pattern for each in result.joined if each.learnable), None):
        return f"replace the judge with `antibody distill --refine {judge.id}`."
    if result.proposed:
        return "a judge needs a model, or `antibody judge export`. Then run `antibody scan`."
    if missing := next((each.pattern for each in result.joined if each.missed), None):
        return f"learn from the misses with `antibody distill --refine {missing.id}`."
    return "run `antibody scan`."


def _after_refining(result: Refinement) -> str:
    if result.changed:
        return "measure it again with `antibody calibrate`. Answers that still apply count."
    if result.guidance:
        return (
            f"copy the lines that you agree with into {output.short_path(result.old.path or '')}."
        )
    if result.better:
        flag = " --allow-watching" if result.old.watching else ""
        return f"to keep it, run `antibody distill --refine {result.old.id}{flag}`."
    if is_stopgap(result.old):
        return "flag more cases, with the very words or step, then distill and refine again."
    return "answer more questions in `antibody review`, then refine again."
