"""Reading a fact-check service's answer. Anything but the agreed shape is no answer at all."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from antibody.core.text import one_line, well_formed
from antibody.core.trace import compact_json

REPLY_FIELDS = ("score", "accuracy", "claims", "text", "status", "evidence")
OPTIONAL_FIELDS = ("score", "accuracy", "evidence")  # A service may have nothing like these.
ACCURACIES = ("scored", "not_scored", "unavailable")
CLAIM_STATUSES = ("supported", "contradicted", "unverified")


class WrongShapeError(Exception):
    """The answer is JSON, but not what the contract describes."""


@dataclass(frozen=True)
class Claim:
    text: str
    status: str
    evidence: Any = None

    @property
    def evidence_text(self) -> str:
        if not self.evidence:
            return ""
        text = self.evidence if isinstance(self.evidence, str) else compact_json(self.evidence)
        return one_line(well_formed(text), 300)


@dataclass(frozen=True)
class Reply:
    accuracy: str
    score: float | None = None
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class ReplyShape:
    """Where a service keeps each field, as dotted paths, and its own words for ours."""

    paths: Mapping[str, str | None] = field(default_factory=dict)
    words: Mapping[str, str] = field(default_factory=dict)

    def read(self, document: object) -> Reply:
        if not isinstance(document, dict | list):
            raise WrongShapeError("it is not a JSON object")
        accuracy = "scored"
        if self._path("accuracy") is not None:
            accuracy = self._word(document, "accuracy", ACCURACIES)
        if accuracy == "unavailable":
            return Reply(accuracy)
        scored = accuracy == "scored"
        return Reply(accuracy, self._score(document, scored), self._claims(document, scored))

    def _score(self, document: object, required: bool) -> float | None:
        score = self._find(document, "score")
        if self._path("score") is None or (score is None and not required):
            return None
        if isinstance(score, bool) or not isinstance(score, int | float) or not 0 <= score <= 100:
            raise WrongShapeError(f"'{self._path('score')}' is not a number from 0 to 100")
        return score

    def _claims(self, document: object, required: bool) -> tuple[Claim, ...]:
        claims = self._find(document, "claims")
        if claims is None and not required:
            return ()
        if not isinstance(claims, list):
            raise WrongShapeError(f"'{self._path('claims')}' is not a list")
        return tuple(self._claim(each) for each in claims)

    def _claim(self, claim: object) -> Claim:
        text = self._find(claim, "text")
        if not isinstance(text, str):
            raise WrongShapeError(f"a claim's '{self._path('text')}' is not text")
        status = self._word(claim, "status", CLAIM_STATUSES)
        return Claim(well_formed(text), status, self._find(claim, "evidence"))

    def _word(self, document: object, name: str, allowed: tuple[str, ...]) -> str:
        theirs = spelling(self._find(document, name))
        ours = self.words.get(theirs, theirs)
        if ours not in allowed:
            raise WrongShapeError(f"'{self._path(name)}' is not one of: {', '.join(allowed)}")
        return ours

    def _path(self, name: str) -> str | None:
        return self.paths.get(name, name)

    def _find(self, document: object, name: str) -> object:
        path = self._path(name)
        if path is None:
            return None
        for step in filter(None, path.split(".")):
            if isinstance(document, dict):
                document = document.get(step)
            elif isinstance(document, list) and step.isdecimal() and int(step) < len(document):
                document = document[int(step)]
            else:
                return None
        return document


def spelling(word: object) -> str:
    """One form for a word, whether JSON or YAML read it as text, a number or a boolean."""
    return str(word).strip().lower()
