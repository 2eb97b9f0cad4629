"""The rule checker: a regular expression, tried on each message."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from antibody.checkers.base import CheckerType, Reach, Setting
from antibody.checkers.paraphrase import in_words
from antibody.checkers.wording import TimeLimit, Wording, in_yaml, perhaps_meant
from antibody.core.errors import FieldError, not_one_of
from antibody.core.outcome import PASSED, Finding, Outcome, Subject, Unchecked, unchecked
from antibody.core.pattern import Pattern
from antibody.core.trace import ROLES, Message, Role

_EVERY_ROLE = (None, "all", "any")
_LONGEST_QUOTE = 2000
_MOST_FINDINGS_A_MESSAGE = 1000
# Back references and inline flags would reach into another rule's part of a combined one.
_NOT_LOCAL = re.compile(r"\\[1-9gk]|\(\?(?![:=!]|<[=!])")


class Rule:
    reach = Reach.TRACE

    def __init__(self, pattern: Pattern, seconds: float) -> None:
        source, flags, exact = _settings(pattern)
        role = pattern.checker.get("role")
        self.role: str | None = None if role in _EVERY_ROLE else role
        self.regexes = [(source, flags)]
        self._wording = Wording(source, flags, exact=exact)
        self._reason = f"matched /{source}/"
        self._limit = TimeLimit(seconds)
        # With nothing to show that its quoting is meant, a message that turns on it is no pass.
        self._unquoted: Wording | None = None
        is_proven = exact or pattern.should_hit or pattern.examples or self.role == "tool"
        if not is_proven and "x" not in flags and (meant := perhaps_meant(source)):
            self._unquoted = Wording(meant, flags)
            self.regexes.append((meant, flags))

    def check(
        self, subject: Subject, deadline: float | None = None, lines: Sequence[int] | None = None
    ) -> Outcome:
        """`lines` are the only messages on trial that could match, where that is known."""
        if self._limit.has_stopped(deadline):
            return unchecked("The rule kept timing out, so it was stopped. Simplify the regex.")
        findings: list[Finding] = []
        in_doubt = False
        messages = subject.trace.messages
        for line, message in [(n, messages[n - 1]) for n in lines] if lines else subject.messages():
            if self.role and message.role != self.role:
                continue
            timeout = self._limit.timeout(deadline)
            try:
                if subject.every_finding:
                    spans = self._wording.every(message.content, timeout, _MOST_FINDINGS_A_MESSAGE)
                    findings.extend(self._finding(line, message, *span) for span in spans)
                elif span := self._wording.first(message.content, timeout):
                    return Outcome((self._finding(line, message, *span),))
                if self._unquoted and self._unquoted.first(message.content, timeout):
                    in_doubt = True
            except TimeoutError:
                slow = self._limit.timed_out("The rule")
                return Outcome(tuple(findings), Unchecked(str(slow)))
        if findings:
            return Outcome(tuple(sorted(findings, key=lambda each: (each.line, each.start))))
        return self._doubt() if in_doubt else PASSED

    def _doubt(self) -> Outcome:
        return unchecked(
            "The rule looks pasted with its quoting, or in another dialect, and would hit. Write "
            f"`pattern: {in_yaml(self.regexes[-1][0])}`, or add `exact: true` if it is as you mean."
        )

    def _finding(self, line: int, message: Message, start: int, end: int) -> Finding:
        text = message.content
        start, end = sorted((start, end))
        if start == end:  # A rule about what is absent matches no text, so show the place.
            start = max(0, min(start, len(text) - 80))
            end = min(len(text), start + 80)
        end = min(end, start + _LONGEST_QUOTE)
        evidence = None if self.role else {"role": message.role}
        return Finding(line, start, end, text[start:end], self._reason, evidence=evidence)


def _validate(pattern: Pattern) -> None:
    source, flags, exact = _settings(pattern)
    Wording(source, flags, exact=exact)


def _settings(pattern: Pattern) -> tuple[str, str, bool]:
    source, role, flags, exact = map(pattern.checker.get, ("pattern", "role", "flags", "exact"))
    if role not in (*ROLES, *_EVERY_ROLE):
        raise FieldError("checker.role", not_one_of(role, (*ROLES, "all")))
    if not isinstance(source, str) or not source.strip():
        raise FieldError(
            "checker.pattern", "is missing or is not text. Write the regex in single quotes."
        )
    if not isinstance(flags, str | None):
        raise FieldError("checker.flags", "must be letters, such as `im`, or '' for none.")
    if not isinstance(exact, bool | None):
        raise FieldError("checker.exact", "must be true or false.")
    return source, "i" if flags is None else flags, bool(exact)


def _reads(pattern: Pattern) -> frozenset[Role]:
    return frozenset(each for each in ROLES if pattern.checker.get("role") in (each, *_EVERY_ROLE))


def _describe(pattern: Pattern) -> str:
    whose = {"assistant": "An assistant", "user": "A user", "system": "A system", "tool": "A tool"}
    opening = whose.get(str(pattern.checker.get("role")), "Any")
    source, flags, _ = _settings(pattern)
    words = None if "x" in flags else in_words(source)
    return f"{opening} message says {words}." if words else f"{opening} message matches {source}"


def _role_warning(pattern: Pattern, findings: Iterable[Finding]) -> str | None:
    if pattern.checker.get("role"):
        return None
    roles = {(each.evidence or {}).get("role") for each in findings}
    if not (others := [role for role in ("system", "user") if role in roles]):
        return None
    return (
        f"{pattern.label} has no role, and hit a {' and a '.join(others)} message. "
        "Add `role: assistant` to its checker, or `role: all` if that is meant."
    )


def _combine(patterns: Sequence[Pattern]) -> dict[str, Any] | None:
    sources = dict.fromkeys(str(each.checker["pattern"]) for each in patterns)
    settings = {(each.checker.get("role"), *_settings(each)[1:]) for each in patterns}
    if (
        len(settings) > 1
        or "x" in _settings(patterns[0])[1]
        or any(map(_NOT_LOCAL.search, sources))
    ):
        return None
    return {**patterns[0].checker, "pattern": "|".join(sources)}


TYPE = CheckerType(
    summary="Wording that gives the mistake away, as a regular expression.",
    settings=(
        Setting("pattern", "A regular expression.", "code"),
        Setting("role", "Whose messages to try it on.", choices=(*ROLES, "all")),
        Setting("flags", "Letters such as `im`. The default, `i`, ignores case.", "code"),
        Setting("exact", "true to match only the text as stored, with its markup.", "yaml"),
    ),
    validate=_validate,
    build=lambda pattern, context: Rule(pattern, context.workspace.limits.rule_seconds),
    describe=_describe,
    reads=_reads,
    explains_hits=False,
    learner="antibody.distill.rule.learner:LEARNER",
    hit_warning=_role_warning,
    combine=_combine,
)
