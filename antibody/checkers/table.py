"""The checker types. A module is imported only when a pattern uses it."""

from antibody.checkers.base import CheckerType
from antibody.core.errors import FieldError, not_one_of
from antibody.core.pattern import Pattern
from antibody.core.plugins import PluginError, PluginTable

CHECKER_TYPES = PluginTable(
    "antibody.checkers",
    CheckerType,
    {
        "rule": "antibody.checkers.rule:TYPE",
        "steps": "antibody.checkers.steps.checker:TYPE",
        "judge": "antibody.checkers.judge.checker:TYPE",
        "grounded": "antibody.checkers.grounded:TYPE",
        "service": "antibody.checkers.service.checker:TYPE",
        "citation": "antibody.legal.citation_checker:TYPE",
        "quote": "antibody.legal.quotes.checker:TYPE",
    },
)


def checker_type(pattern: Pattern) -> CheckerType:
    """Raises FieldError if the type is unknown, or its plugin is broken."""
    if pattern.checker_type not in CHECKER_TYPES:
        problem = not_one_of(pattern.checker.get("type"), CHECKER_TYPES.names())
        hint = " If it comes from a plugin, install that here." if "type" in pattern.checker else ""
        raise FieldError("checker.type", problem + hint)
    try:
        return CHECKER_TYPES[pattern.checker_type]
    except PluginError as error:
        raise FieldError("checker.type", str(error)) from error


def describe(pattern: Pattern) -> str:
    """The pattern's checker as a plain sentence."""
    return checker_type(pattern).describe(pattern)


def reads_replies(pattern: Pattern) -> bool:
    return "assistant" in checker_type(pattern).reads(pattern)
