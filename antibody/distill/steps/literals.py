"""Which words and values may stand in a learned checker, which is committed.

A literal must be the product's vocabulary, and not one customer's. When in doubt it is left out.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from antibody.checkers.conditions import KeyPath
from antibody.distill.evidence import FlaggedTrace
from antibody.distill.steps.priors import pieces
from antibody.distill.steps.runs import ITEM, Runs, StepClass

_PERSONAL_KEY = re.compile(
    r"\b(?:e ?mail|phone|mobile|street|address|city|zip|post ?code|postal|dob|birth\w*|ssn|iban"
    r"|passport|password|secret|token|api key|surname|nickname|login|handle|user ?name)\b"
    r"|\b(?:first|last|middle|full|given|family|display) name\b"
    r"|\b(?:user|customer|client|patient|guest|member|employee|passenger|person|contact|holder"
    r"|owner|author|recipient|payee|sender|assignee|to|cc|bcc)s?(?: name| id)?$|^name$"
)
_WORD = re.compile(r"[^\W\d_]+")
_ADDRESS = re.compile(r"[\w.+-]+(?=@\w)|(?:/home/|/Users/|\\Users\\|~)[\w.-]+")
_IDENTIFYING = re.compile(r"\d{3}|\w@|://")
# After a word in lower case or a comma, a capital is the mark of a name.
_MID_SENTENCE = re.compile(r"(?<=[^\WA-Z\d] )[^\W\d_]+|(?<=, )[^\W\d_]+")
_EVERYONES = 0.3  # What this share of the runs holds is no one person's,
_LEAST_RUNS = 12  # if that is at least so many.
_LONGEST_TEXT = 4000


class Literals:
    def __init__(self, runs: Runs, flags: Sequence[FlaggedTrace]) -> None:
        self._runs = runs
        self._flagged = {runs.index[flag.trace.id] for flag in flags}
        # Notes go into the same file as they were typed.
        self._noted = {word for flag in flags for word in _WORD.findall(flag.note.lower())}

    def allows(self, literal: str, rows: Sequence[int], *, is_choice: bool = False) -> bool:
        """`rows` hold it. A choice is one of the few values of a field, such as a tier."""
        if _IDENTIFYING.search(literal):
            return False
        holding = set(self._runs.run[list(rows)].tolist())
        common = len(holding) >= max(_EVERYONES * len(self._runs.traces), _LEAST_RUNS)
        if literal.startswith("@"):  # A domain: only the team's own is in so many runs.
            return len(holding - self._flagged) >= _LEAST_RUNS
        for word in set(_WORD.findall(literal.lower())) - self._noted:
            if word in self._names and not self._is_ordinary(word):
                return False
            if not is_choice and not common and self._is_proper(word):
                return False
            if holding <= self._flagged and self._is_private_echo(word):
                return False
        return True

    def allows_drafted(self, text: str) -> bool:
        """Of a regex or a condition that a model wrote."""
        plain = re.sub(r"\\[A-Za-z]", " ", text)
        found = set(_WORD.findall(plain.lower())) - self._noted
        named = any(word in self._names and not self._is_ordinary(word) for word in found)
        return not named and not re.search(r"[1-9]\d{2,}[1-9]|\w@\w", plain)

    @cached_property
    def _names(self) -> set[str]:
        """The words of values that are filed as a person's, and of addresses wherever they are."""
        runs, values = self._runs, set[str]()
        for tool in runs.tools:
            for selector in (StepClass(kind, frozenset({tool})) for kind in ("call", "result")):
                for each in runs.fields(selector):
                    if is_personal(each.path):
                        values.update(v.partition("@")[0] for v in each.values if type(v) is str)
        for step in runs.flat:
            if step.kind != "system" and any(mark in step.text for mark in ("@", "/home", "Users")):
                found = _ADDRESS.findall(step.text[:_LONGEST_TEXT])
                values.update(re.split(r"[/\\~]", each)[-1] for each in found)
        return set(_WORD.findall(" ".join(values).lower()))

    @cached_property
    def _in_replies(self) -> Counter[str]:
        return self._spellings(StepClass("assistant"))

    @cached_property
    def _in_prose(self) -> Counter[str]:
        return self._in_replies + self._spellings(StepClass("user"))

    def _spellings(self, selector: StepClass) -> Counter[str]:
        """How words are written in the middle of a sentence."""
        rows = self._runs.rows(selector).tolist()
        text = "\n".join(self._runs.flat[row].text[:_LONGEST_TEXT] for row in rows)
        return Counter(_MID_SENTENCE.findall(text))

    def _is_proper(self, word: str) -> bool:
        return len(word) > 1 and self._in_prose[word.title()] > 2 * self._in_prose[word]

    def _is_ordinary(self, word: str) -> bool:
        """Such as "will" or "support", which are also found in names and addresses."""
        return self._in_replies[word] >= max(_LEAST_RUNS, 2 * self._in_replies[word.title()])

    def _is_private_echo(self, word: str) -> bool:
        """What the user said in the flagged runs and in no other: a login, say."""
        said = self._runs.rows(StepClass("user")).tolist()
        runs = {int(self._runs.run[r]) for r in said if word in self._runs.flat[r].text.lower()}
        return bool(runs) and runs <= self._flagged


def is_personal(path: KeyPath) -> bool:
    keys = [" ".join(pieces(key)) for key in path[1:] if key != ITEM]
    return any(_PERSONAL_KEY.search(key) for key in keys[-1:]) or "address" in keys
