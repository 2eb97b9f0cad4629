"""The checker types. A module is imported only when a pattern uses it."""

from importlib import import_module
from typing import cast

from antibody.checkers.base import CheckerType
from antibody.core.errors import FieldError, not_one_of
from antibody.core.pattern import Pattern

CHECKER_TYPES = {
    "rule": "antibody.checkers.rule",
    "judge": "antibody.checkers.judge",
    "grounded": "antibody.checkers.grounded",
    "citation": "antibody.checkers.citation",
    "quote": "antibody.checkers.quote",
    "service": "antibody.checkers.service",
}


def checker_type(pattern: Pattern) -> CheckerType:
    if pattern.checker_type not in CHECKER_TYPES:
        raise FieldError("checker.type", not_one_of(pattern.checker.get("type"), CHECKER_TYPES))
    return cast(CheckerType, import_module(CHECKER_TYPES[pattern.checker_type]))
