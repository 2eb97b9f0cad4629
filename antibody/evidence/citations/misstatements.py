"""Whether a claim asserts one of a case's known misstatements."""

import re

from antibody.evidence.citations.authority import Authority
from antibody.evidence.citations.parties import parties

_WORD = re.compile(r"[\w']+|;|\.(?= )")
_NEGATION = re.compile(r"not|no|never|neither|nor|cannot|without|\w+n't")
_REFUSAL = re.compile(r"(?:reject|den|refus|declin|overrul)(?:s|y|ies|ied|e|es|ed|ing)?")
_ENDING = re.compile(r"(?<=\w{3})(?:'s|ing|ed|es|s|e)$")
_FILLER = frozenset(
    re.findall(
        r"\w+",
        """a an the of to in on at for by with from that which who and or is are was were be been
        has have had do does did it its their his her this these held holds hold holding court v
        there""",
    )
)
_NOT, _BREAK = "not", "."
_SLACK = 2  # Words that may stand between two of a misstatement's own.
_REACH = 3  # Words before it, among which a negation denies it.


def misstatement_in(claim: str, entry: Authority) -> str | None:
    """One whose words the claim has, in order, close together and not denied."""
    name = {_stem(word.text) for side in parties(entry.name) for word in side.specific}

    def content(text: str) -> list[str]:
        found = _WORD.findall(text.lower().replace("’", "'").replace("not only", ""))
        return [stem for word in found if word not in _FILLER and (stem := _stem(word)) not in name]

    words = content(claim)
    return next((each for each in entry.misstatements if _asserts(words, content(each))), None)


def _asserts(words: list[str], misstatement: list[str]) -> bool:
    wanted = [word for word in misstatement if word != _NOT]
    for first in (at for at, word in enumerate(words) if wanted and word == wanted[0]):
        last = first
        for word in wanted[1:]:
            nearby = words[last + 1 : last + 2 + _SLACK]
            if word not in nearby:
                break
            last += 1 + nearby.index(word)
        else:
            lead = " ".join(words[max(0, first - _REACH) : first]).rpartition(_BREAK)[2].split()
            denials = (lead + words[first : last + 1]).count(_NOT)
            if denials % 2 == misstatement.count(_NOT) % 2:
                return True
    return False


def _stem(word: str) -> str:
    if _NEGATION.fullmatch(word) or _REFUSAL.fullmatch(word):
        return _NOT
    return _BREAK if word in (";", "but") else _ENDING.sub("", word)
