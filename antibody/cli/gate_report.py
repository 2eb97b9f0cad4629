"""A gate decision, as a person reads it in a terminal."""

from msgspec import structs

from antibody.cli import output
from antibody.cli.output import Style, Styled
from antibody.core.text import counted, one_line
from antibody.gate.decision import Decision, GateFinding, GateResult

_COLOURS: dict[Decision, Style] = {
    Decision.APPROVE: "green",
    Decision.HOLD_FOR_REVIEW: "yellow",
    Decision.BLOCK: "red",
}
_MOST_SHOWN = 30


def show_result(name: str, result: GateResult) -> None:
    facts = []
    if result.checks:
        facts.append(counted(sum(each.status == "watching" for each in result.checks), "pattern"))
        facts[0] += " watching"
    if result.score is not None:
        facts.append(f"service score {result.score:g}")
    output.say(
        Styled(result.decision, _COLOURS[result.decision]),
        "  ",
        Styled(one_line(name, 500), "bold"),
        Styled(f"  ({', '.join(facts)})" if facts else "", "dim"),
    )
    if result.fever:
        output.say("  ", Styled("Fever mode:", "yellow"), " nothing is approved during an outage.")
    for finding in result.findings[:_MOST_SHOWN]:
        if finding.kind == "workspace":  # Its text is printed once, after the last file.
            finding = structs.replace(finding, reason="A file in the workspace is invalid.")
        label = "block" if finding.decision is Decision.BLOCK else "hold"
        _show_finding(Styled(label, _COLOURS[finding.decision]), finding)
    if (hidden := len(result.findings) - _MOST_SHOWN) > 0:
        output.say(f"  … and {hidden:,} more. --json lists them all.")
    for finding in result.advice[:_MOST_SHOWN]:
        _show_finding(Styled("advice", "cyan"), finding)
    for label in dict.fromkeys(f"{each.pattern} {each.name}" for each in result.dismissed):
        output.say(Styled(f"  A person has ruled that {label} does not apply here.", "dim"))
    for note in result.notes:
        output.say(Styled(f"  {one_line(note, 500)}", "dim"))


def _show_finding(label: Styled, finding: GateFinding) -> None:
    lines: list[tuple[str | Styled, ...]] = []
    if finding.pattern:
        quote = f'  "{one_line(finding.quote, 120)}"' if finding.quote else ""
        lines.append((Styled(f"{finding.pattern} {finding.name}", "bold"), quote))
    lines.append((one_line(finding.reason, 600),))
    if finding.fix:
        lines.append((Styled("Fix: ", "green"), one_line(finding.fix, 600)))
    output.say("  ", label, " " * (7 - len(label.text)), *lines[0])
    for line in lines[1:]:
        output.say(" " * 9, *line)


def advice_after(result: GateResult) -> str:
    if result.approved:
        return "send it. `--then CMD` does that in the same step, and only on APPROVE."
    hit = next((each for each in result.findings if each.kind == "hit"), None)
    if hit:
        return (
            f"correct the draft and gate it again. If all that {hit.pattern} found is wrong, say "
            f"so in `antibody review`, or run `antibody verdict {hit.trace} ok --fm {hit.pattern}`."
        )
    if any(each.pattern for each in result.findings):
        return "gate it again once the check can run, or release it in `antibody review`."
    return "put right what held it, and gate it again."
